from django.apps import AppConfig


class CatalogueConfig(AppConfig):
    name = "ratvec_site.catalogue"
    verbose_name = "Models"
