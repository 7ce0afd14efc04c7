"""Django settings. `Installation` prepares the environment and the secret key that these read."""

import gc
import os
from pathlib import Path

import dj_database_url

from herdid import paths

gc.set_threshold(20_000)  # at the usual 700, looking for garbage takes a fifth of the time that torch needs to load

BASE_DIR = Path(__file__).resolve().parent.parent

DEBUG = False
# Django refuses an empty key when it is first used, so tools that only read the settings need none.
SECRET_KEY = paths.secret_key_file().read_text() if paths.secret_key_file().exists() else ""
ALLOWED_HOSTS = os.environ.get("HERDID_ALLOWED_HOSTS", "localhost,127.0.0.1,[::1]").split(",")

PHONE_ADDRESS = os.environ.get("HERDID_PHONE_ADDRESS", "")
if os.environ.get("HERDID_HTTPS") == "1":  # behind a proxy that ends TLS
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = ["^healthz$"]
    SECURE_HSTS_SECONDS, SECURE_HSTS_INCLUDE_SUBDOMAINS, SECURE_HSTS_PRELOAD = 30 * 86_400, True, True

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.contrib.postgres",
    "django.forms",
    "django_htmx",
    "django_filters",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "herd",
    "recognition",
    "annotation",
    "frontend",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "herd.middleware.content_security_policy",
    "herd.middleware.refuse_floods",
    "herd.middleware.refuse_oversized_requests",
    "herd.middleware.ExplainFullDisk",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
]
ROOT_URLCONF = "herdid.urls"
FORM_RENDERER = "django.forms.renderers.TemplatesSetting"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [BASE_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": ["django.templatetags.static", "frontend.templatetags.herdid"],
        },
    }
]

DATABASES = {"default": dj_database_url.config(default="postgresql:///", conn_max_age=None, conn_health_checks=True)}
# A machine that is switched off must not keep its locks for the system's usual two hours.
DATABASES["default"].setdefault("OPTIONS", {}).setdefault(
    "options", "-c tcp_keepalives_idle=30 -c tcp_keepalives_interval=5"
)
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

AUTH_USER_MODEL = "herd.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "login"
LOGIN_REDIRECT_URL = "start"

TIME_ZONE = "UTC"
FORMAT_MODULE_PATH = "frontend.formats"

STATIC_URL = "static/"
WHITENOISE_USE_FINDERS = True  # no collectstatic step for users
MEDIA_ROOT = paths.data_dir() / "media"
BUCKET = {}
if os.environ.get("HERDID_S3_BUCKET"):
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"  # the keys are given, so the client need ask nobody for them
    BUCKET = {
        "bucket_name": os.environ["HERDID_S3_BUCKET"],
        "endpoint_url": os.environ.get("HERDID_S3_ENDPOINT"),
        "region_name": os.environ.get("HERDID_S3_REGION", "us-east-1"),
        "access_key": os.environ.get("HERDID_S3_ACCESS_KEY"),
        "secret_key": os.environ.get("HERDID_S3_SECRET_KEY"),
    }
FILE_UPLOAD_PERMISSIONS = 0o600

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "herd.api.authentication.BearerTokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_PAGINATION_CLASS": "herd.api.conventions.Pagination",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "URL_FORMAT_OVERRIDE": None,  # `format` is a dataset's
    "EXCEPTION_HANDLER": "herd.api.conventions.handle_exception",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "HerdID",
    "DESCRIPTION": "Send a token as `Authorization: Bearer TOKEN`.",
    "VERSION": "1",
    "COMPONENT_SPLIT_REQUEST": True,
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_PERMISSIONS": ["rest_framework.permissions.IsAuthenticated"],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None},
    "ENUM_NAME_OVERRIDES": {
        "TraitEnum": "herd.models.Trait",
        "BoxedTraitEnum": "herd.models.BOXED_CHOICES",
        "ModelKindEnum": "recognition.models.ModelVersion.Kind",
        "DecisionKindEnum": "recognition.models.Decision.Kind",
        "AnimalStatusEnum": "herd.models.Animal.Status",
        "EventKindEnum": "herd.models.Event.Kind",
        "TagKindEnum": "herd.models.Tag.Kind",
        "ActionKindEnum": "recognition.models.Action.Kind",
        "ChangeKindEnum": "recognition.models.Change.Kind",
        "SightingStatusEnum": "recognition.models.Status",
    },
}

REDIS_URL = os.environ.get("REDIS_URL", "")
CELERY_BROKER_URL = REDIS_URL.replace("unix://", "redis+socket://").replace("?db=", "?virtual_host=")
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"timed": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "timed"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
}
