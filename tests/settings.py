"""The service's default settings, in a throwaway data folder, whatever the developer's shell holds."""

import atexit
import os
import shutil
import tempfile
from unittest import mock

from tests.services import clean_environment

_folder = tempfile.mkdtemp(prefix="ratvec-test-")
atexit.register(shutil.rmtree, _folder, ignore_errors=True)

with mock.patch.dict(os.environ, clean_environment() | {"RATVEC_DATA_DIR": _folder}, clear=True):
    from ratvec_site.settings import *  # noqa: F403
    from ratvec_site.settings import DATABASES

DATABASES["default"]["TEST"] = {"NAME": f"{_folder}/test.sqlite3"}  # A file, for threads to share.
DATABASES["default"]["OPTIONS"]["init_command"] = "PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
