"""Starting Django from a command."""

import os
import resource
from contextlib import suppress

import django
from django.conf import settings

from classifier.errors import InputError

_OPEN_FILES = 65_536


def setup(*, migrate: bool = True) -> None:
    """After this the apps can be imported. Unusable settings are an InputError."""
    os.environ["DJANGO_SETTINGS_MODULE"] = "ratvec_site.settings"
    django.setup()
    _allow_open_files()
    if migrate:
        from ratvec_site import data_folder, database

        if (settings.DATA_DIR / data_folder.RESTORING_FILE).exists():
            raise InputError("A restore into this data folder has not finished. Run `ratvec restore` again.")
        database.migrate()


def _allow_open_files() -> None:
    """Each connection, each file of an upload and each array of a model is one. Children inherit this."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
    with suppress(ValueError):  # macOS may allow fewer than it says.
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
