"""Starting Django from a command."""

import os

import django
from django.conf import settings

from classifier.errors import InputError


def setup(*, migrate: bool = True) -> None:
    """After this the apps can be imported. Unusable settings are an InputError."""
    os.environ["DJANGO_SETTINGS_MODULE"] = "ratvec_site.settings"
    django.setup()
    if migrate:
        from ratvec_site import data_folder, database

        if (settings.DATA_DIR / data_folder.RESTORING_FILE).exists():
            raise InputError("A restore into this data folder has not finished. Run `ratvec restore` again.")
        database.migrate()
