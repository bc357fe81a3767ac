"""Starting Django from a command."""

import os

import django


def setup(*, migrate: bool = True) -> None:
    """After this the apps can be imported. Unusable settings are an InputError."""
    os.environ["DJANGO_SETTINGS_MODULE"] = "ratvec_site.settings"
    django.setup()
    if migrate:
        from ratvec_site import database

        database.migrate()
