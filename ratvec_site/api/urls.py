from django.urls import path, re_path
from django.views.generic import TemplateView
from drf_spectacular.renderers import OpenApiJsonRenderer
from drf_spectacular.views import SpectacularAPIView

from ratvec_site.api import problems, views

app_name = "api"
urlpatterns = [
    path("v1/jobs/", views.Jobs.as_view(), name="jobs"),
    path("v1/jobs/<uuid:id>/", views.OneJob.as_view(), name="job"),
    path("v1/jobs/<uuid:id>/cancel/", views.Cancel.as_view(), name="cancel"),
    path("v1/jobs/<uuid:id>/retry/", views.Retry.as_view(), name="retry"),
    path("v1/jobs/<uuid:id>/share/", views.Share.as_view(), name="share"),
    path("v1/jobs/<uuid:id>/predictions/", views.Predictions.as_view(), name="predictions"),
    path("v1/jobs/<uuid:id>/predictions/<int:record>/", views.OnePrediction.as_view(), name="prediction"),
    path("v1/jobs/<uuid:id>/families/", views.Families.as_view(), name="families"),
    path("v1/jobs/<uuid:id>/comparison/", views.Compare.as_view(), name="comparison"),
    path("v1/jobs/<uuid:id>/results.<str:result_format>", views.Download.as_view(), name="results"),
    path("v1/usage/", views.Usage.as_view(), name="usage"),
    path("v1/models/", views.Models.as_view(), name="models"),
    path("v1/schema/", SpectacularAPIView.as_view(renderer_classes=[OpenApiJsonRenderer]), name="schema"),
    path("v1/docs/", TemplateView.as_view(template_name="api/docs.html"), name="docs"),
    re_path("", problems.no_such_address),
]
