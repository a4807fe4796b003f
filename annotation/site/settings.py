"""Django's settings, from the `GOLDSMITH_*` environment variables."""

import os
import secrets
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ

import annotation
from annotation.site.broker_address import broker_url
from annotation.site.home import prepare_home
from annotation.site.storage import storage_from

HOME = prepare_home()
PUBLIC_URL = os.environ.get("GOLDSMITH_PUBLIC_URL", "").rstrip("/")
# Until services.schema has read the installation's own from the database.
SECRET_KEY = secrets.token_urlsafe(50)

_public = urlsplit(PUBLIC_URL)
_package = Path(annotation.__file__).parent
# A wheel has templates/ and static/ inside the package, and a checkout beside it.
_assets = _package if (_package / "templates").is_dir() else _package.parent

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.contrib.humanize",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "annotation",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    # For browsers that ignore the content security policy, whose `frame-ancestors` otherwise takes its place.
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "annotation.web.middleware.PageMiddleware",
    "annotation.web.repeated_forms.RepeatedForms",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "annotation.site.sessions.SignedIn",
    "django.contrib.messages.middleware.MessageMiddleware",
    "annotation.site.link_throttle.LimitGuessing",
]
ROOT_URLCONF = "annotation.site.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["annotation.web.tags", "annotation.web.figures", "annotation.web.imports.wording"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]

_database: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": HOME / "goldsmith.sqlite3"}
if _url := os.environ.get("GOLDSMITH_DATABASE_URL"):
    _database = environ.Env.db_url_config(_url)
if _database["ENGINE"].endswith("sqlite3"):
    # A writer takes the lock at once and waits its turn; a commit is on disk before it is acknowledged.
    _database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 120,
        "init_command": (
            # On macOS only `fullfsync` reaches the disk itself.
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA fullfsync=ON; PRAGMA cache_size=-32000; "
            "PRAGMA journal_size_limit=16000000; PRAGMA temp_store=MEMORY"
        ),
    }
    _database["TEST"] = {"NAME": str(HOME / "test.sqlite3")}
elif _database["ENGINE"].endswith("postgresql"):
    _database["ENGINE"] = "annotation.site.postgresql"
DATABASES = {"default": _database | {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}}

STORAGES = {
    "default": storage_from(os.environ.get("GOLDSMITH_STORAGE_URL", ""), HOME),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
STATIC_URL = f"{_public.path}/static/"
STATICFILES_DIRS = [_assets / "static"]
WHITENOISE_USE_FINDERS = True
WHITENOISE_STATIC_PREFIX = "/static/"
DATA_UPLOAD_MAX_MEMORY_SIZE = 16 * 2**20
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000

# kombu warns about an address with no host, even a folder's.
_FOLDER_BROKER = "filesystem://localhost//"
CELERY_BROKER_URL = broker_url(os.environ.get("GOLDSMITH_REDIS_URL") or _FOLDER_BROKER)
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any] = {"polling_interval": 0.1, "max_retries": 0}
if CELERY_BROKER_URL == _FOLDER_BROKER:
    CELERY_BROKER_TRANSPORT = "annotation.site.broker:Transport"
    CELERY_BROKER_TRANSPORT_OPTIONS |= {
        "data_folder_in": str(HOME / "queue"),
        "data_folder_out": str(HOME / "queue"),
        "control_folder": str(HOME / "queue-control"),
    }
else:
    CELERY_BROKER_TRANSPORT_OPTIONS |= {"socket_connect_timeout": 2, "socket_timeout": 10}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
# A job worker keeps its database session for this many jobs. `tasks.run_job` checks it before each.
CELERY_DB_REUSE_MAX = 100
CELERY_TASK_DEFAULT_QUEUE = "goldsmith"
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_REDIRECT_STDOUTS = False

AUTH_USER_MODEL = "annotation.User"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.Argon2PasswordHasher"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
SESSION_ENGINE = "annotation.site.sessions"
SESSION_COOKIE_AGE = 90 * 24 * 3600
SESSION_COOKIE_PATH = CSRF_COOKIE_PATH = f"{_public.path}/"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = _public.scheme == "https"
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if _public.scheme == "https" else 0
# These two ask for HSTS on every subdomain, and for browsers' preload lists. Under example.edu/bench/ that would cut
# off sites that are not ours, for a year or for good. It is for the domain's owner to decide, in the proxy.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
CSRF_TRUSTED_ORIGINS = [f"{_public.scheme}://{_public.netloc}"] if PUBLIC_URL else []
CSRF_FAILURE_VIEW = "annotation.web.pages.csrf_failure"
FORCE_SCRIPT_NAME = _public.path or None
# No link is ever sent to a third party, so a forged Host header misleads only its sender.
ALLOWED_HOSTS = ["*"]

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("zh-hans", "简体中文")]
LOCALE_PATHS = [_package / "locale"]
TIME_ZONE = "UTC"

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["api.authentication.BearerToken"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "api.negotiation.FirstRenderer",
    "DEFAULT_SCHEMA_CLASS": "api.schema.Operation",
    "EXCEPTION_HANDLER": "api.problems.as_problem",
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Goldsmith",
    "VERSION": "1",
    "DESCRIPTION": (
        "Make a token on your Account page or with `goldsmith token NAME`, and send it as `Authorization: Bearer "
        "TOKEN`. To try a route here, paste it under **Authorize**.\n\n"
        "Status 202 gives a job: ask for its `url` until its `state` is `done` or `failed`. A list has `results`, and "
        "the URL of its `next` page. An error is `application/problem+json`, and its `detail` says what to do."
    ),
    "POSTPROCESSING_HOOKS": ["drf_spectacular.hooks.postprocess_schema_enums", "api.schema.finish"],
    "SCHEMA_PATH_PREFIX": r"/api/v1(/projects/\{slug\}(?=/.))?",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"validatorUrl": None, "deepLinking": True, "defaultModelsExpandDepth": 0},
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "annotation.site.logs.JsonFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        # Django's own handlers would bypass the formatter, which hides secrets.
        "django": {"handlers": [], "level": "WARNING"},
        # A refusal is the client's affair.
        "django.request": {"level": "ERROR"},
        "django.security.csrf": {"level": "ERROR"},
    },
}
