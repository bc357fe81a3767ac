from django.contrib import admin
from django.urls import include, path

from ratvec_site.ops import health

urlpatterns = [
    path("healthz", health.healthz, name="healthz"),
    path("readyz", health.readyz, name="readyz"),
    path("metrics", health.metrics, name="metrics"),
    path("api/", include("ratvec_site.api.urls")),
    path("", include("ratvec_site.pages.urls")),  # Before the admin, whose sign-in it takes over.
    path("admin/", admin.site.urls),
]
