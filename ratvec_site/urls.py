from django.contrib import admin
from django.urls import include, path

urlpatterns = [
    path("", include("ratvec_site.pages.urls")),  # First, because it takes over the admin's sign-in.
    path("admin/", admin.site.urls),
]
