"""Every setting, from the environment. The defaults are safe on one person's machine."""

from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ

from classifier import __version__
from classifier.errors import InputError
from classifier.reading.limits import MAX_SAMPLES
from ratvec_site import data_folder

_PACKAGE = Path(__file__).parent
_env = environ.Env()


def _number(name: str, default: int, least: int = 0, most: int = 2**63 - 1) -> int:
    text = _env.str(name, "") or str(default)
    if not text.isdecimal() or not least <= int(text) <= most:
        raise InputError(f"{name} must be a whole number from {least} to {most:,}, not “{text}”.")
    return int(text)


# The service

DATA_DIR = data_folder.prepare()
KEEP_JOBS = timedelta(days=_number("RATVEC_KEEP_DAYS", 30, most=1_000_000))  # Zero keeps them for ever.
LEASE = timedelta(seconds=_number("RATVEC_LEASE_SECONDS", 20, least=1, most=10**9))
HUNG_SECONDS = _number("RATVEC_HUNG_SECONDS", 600, least=1, most=10**9)
MAX_ACTIVE_JOBS = _number("RATVEC_MAX_ACTIVE_JOBS", 100)
MAX_STORED_PROTEINS = _number("RATVEC_MAX_STORED_PROTEINS", 50_000_000)
MAX_STORED_BYTES = _number("RATVEC_MAX_STORED_BYTES", 200 << 30)
UNIPROT_URL = _env.str("RATVEC_UNIPROT_URL", "https://rest.uniprot.org")
PFAM_URL = _env.str("RATVEC_PFAM_URL", "https://ftp.ebi.ac.uk/pub/databases/Pfam/current_release")
_mirrored = bool(_env.str("RATVEC_PFAM_URL", ""))  # Then no other host is asked, unless it is named too.
GO_URL = _env.str("RATVEC_GO_URL", "" if _mirrored else "https://current.geneontology.org/ontology")
INTERPRO_URL = _env.str(
    "RATVEC_INTERPRO_URL", "" if _mirrored else "https://ftp.ebi.ac.uk/pub/databases/interpro/current_release"
)

# Who may reach it

PUBLIC_URL = _env.str("RATVEC_PUBLIC_URL", "").rstrip("/").lower()
_public = urlsplit(PUBLIC_URL)
if PUBLIC_URL and (_public.scheme not in ("http", "https") or not _public.hostname or _public.path):
    raise InputError("RATVEC_PUBLIC_URL must look like https://ratvec.example.org, with no path.")

SIGN_IN_REQUIRED = not _env.bool("RATVEC_ALLOW_ANONYMOUS", not PUBLIC_URL)
BEHIND_PROXY = _public.scheme == "https"  # The service itself speaks only HTTP.

CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
DEBUG = False
SECRET_KEY = _env.str("RATVEC_SECRET_KEY", "") or data_folder.secret_key(DATA_DIR)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(_public.netloc.removesuffix(f":{_public.port}"))
if BEHIND_PROXY:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = [r"^(healthz|readyz|metrics)$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

# A job's address is a secret, so no Referer holds a path. "no-referrer" would blank Origin too.
SECURE_REFERRER_POLICY = "strict-origin"
SESSION_COOKIE_NAME = "ratvec_session"  # Cookies ignore ports, and localhost has other services.
SESSION_COOKIE_AGE = 90 * 24 * 3600
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = "/"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{check}Validator"}
    for check in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]

# Database, broker and storage

_database: dict[str, Any]
if _url := _env.str("DATABASE_URL", ""):
    _database = _env.db_url_config(_url)
else:
    _database = {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "database" / "ratvec.sqlite3"}
_OPTIONS = {
    # A deferred transaction fails at once, without waiting, if another writer got in first.
    "django.db.backends.sqlite3": {"transaction_mode": "IMMEDIATE", "timeout": 30},
    # A process paused inside a transaction must not keep its locks.
    "django.db.backends.postgresql": {
        "connect_timeout": 5,
        "keepalives_idle": 10,
        "tcp_user_timeout": 30_000,
        "options": "-c idle_in_transaction_session_timeout=20s",
    },
}
if _database.get("ENGINE") not in _OPTIONS:
    raise InputError("DATABASE_URL must start with postgres:// or sqlite://.")
DATABASES = {"default": _database | {"OPTIONS": _OPTIONS[_database["ENGINE"]] | _database.get("OPTIONS", {})}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

BROKER_URL = _env.str("CELERY_BROKER_URL", "")

_storage: dict[str, Any]
if _bucket := _env.str("RATVEC_S3_BUCKET", ""):
    _storage = {
        "BACKEND": "ratvec_site.storage.bucket.BucketStorage",
        "OPTIONS": {"bucket_name": _bucket, "endpoint_url": _env.str("RATVEC_S3_ENDPOINT", "") or None},
    }
else:
    _storage = {"BACKEND": "ratvec_site.storage.folder.FolderStorage"}
STORAGES = {
    "default": _storage,
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
MEDIA_ROOT = DATA_DIR / "files"
FILE_UPLOAD_TEMP_DIR = DATA_DIR / "tmp"
FILE_UPLOAD_MAX_MEMORY_SIZE = 250_000
DATA_UPLOAD_MAX_MEMORY_SIZE = 10_000_000  # Pasted text. Files go to disk.
DATA_UPLOAD_MAX_NUMBER_FILES = MAX_SAMPLES
DATA_UPLOAD_MAX_NUMBER_FIELDS = MAX_SAMPLES  # The comparison's form has a field for each sample.

# Email

SENDS_MAIL = bool(_url := _env.str("EMAIL_URL", ""))
if SENDS_MAIL:
    DEFAULT_FROM_EMAIL = _env.str("RATVEC_EMAIL_FROM", "")
    if urlsplit(_url).scheme not in ("smtp", "smtp+tls", "smtp+ssl") or "@" not in DEFAULT_FROM_EMAIL:
        raise InputError(
            "EMAIL_URL must start with smtp://, smtp+tls:// or smtp+ssl://, and needs a sender's address "
            "in RATVEC_EMAIL_FROM."
        )
    _usual_port = {"smtp": 25, "smtp+tls": 587, "smtp+ssl": 465}[urlsplit(_url).scheme]
    vars().update(
        _env.email_url_config(_url), EMAIL_PORT=urlsplit(_url).port or _usual_port, EMAIL_TIMEOUT=30
    )

# Django

INSTALLED_APPS = [
    "ratvec_site.pages",
    "ratvec_site.catalogue",
    "ratvec_site.accounts",
    "ratvec_site.jobs",
    "ratvec_site.api",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "ratvec_site.middleware.Guard",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
]
ROOT_URLCONF = "ratvec_site.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # Inside the package in a wheel, beside it in a checkout.
        "DIRS": [
            _PACKAGE / "templates" if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent / "templates"
        ],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True  # Served from where they are installed, so nothing is collected.
TIME_ZONE = "UTC"
USE_I18N = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"discreet": {"class": "ratvec_site.logs.DiscreetFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "discreet"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "gunicorn.error": {"handlers": [], "level": "WARNING", "propagate": True},
        "gunicorn.access": {"handlers": [], "level": "WARNING", "propagate": False},
        "ratvec_site": {"level": "INFO"},
        "worker": {"level": "INFO"},
    },
}

# The API

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "ratvec_site.api.authentication.BearerAuthentication",
        "ratvec_site.api.authentication.BrowserAuthentication",
    ],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "ratvec_site.api.negotiation.AnyAccept",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "ratvec_site.api.problems.handle",
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "RatVec Service",
    "DESCRIPTION": "Submit proteins, wait for the job, and download each protein's family with its evidence.",
    "VERSION": __version__,
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "COMPONENT_SPLIT_PATCH": False,
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
    "SERVE_INCLUDE_SCHEMA": False,
    "POSTPROCESSING_HOOKS": [],
    # A token typed into a box for the cookie would be dropped, and the job left open to its link.
    "AUTHENTICATION_WHITELIST": ["ratvec_site.api.authentication.BearerAuthentication"],
}
