"""The admin. Its rows change only through the operations that the pages, the API and the commands use."""

from django.contrib import admin

from ratvec_site.pages.admin import builds, jobs, models, users

__all__ = ["builds", "jobs", "models", "users"]

admin.site.site_header = admin.site.site_title = "RatVec admin"
admin.site.index_title = "Overview"
