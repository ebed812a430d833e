"""Everything that an operator sets comes from the environment: see docs/configuration.md."""

from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django_stubs_ext
from csp.constants import NONCE, NONE, SELF
from platformdirs import user_cache_path

from config import environment as env
from config.folders import data_dir, stored_secret
from config.keys import read_hash_keys, signing_secrets
from escalations.staff.navigation import UNFOLD  # noqa: F401
from orders.stores import PACKAGES as STORE_PACKAGES
from orders.stores.declaration import read_declarations

django_stubs_ext.monkeypatch()

ROOT = Path(__file__).resolve().parent.parent
DATA_DIR = data_dir()
CACHE_DIR = user_cache_path("counterhand")
PROFILE = env.text("COUNTERHAND_PROFILE")
DEMO = PROFILE == "demo"

# Secrets and addresses

DEBUG = False
SECRET_KEY, AUDIT_KEYS = signing_secrets(stored_secret)
IDENTITY_SECRET = env.text("COUNTERHAND_IDENTITY_SECRET") or stored_secret("identity-secret")
HASH_KEYS_FILE = DATA_DIR / "uploads" / "hash-keys.json"  # the folder that every machine shares
HASH_KEYS = read_hash_keys(HASH_KEYS_FILE)
PUBLIC_URL = env.origin("COUNTERHAND_URL")
hostname = urlsplit(PUBLIC_URL).hostname or "localhost"
ALLOWED_HOSTS = [hostname, "localhost", "127.0.0.1", "[::1]"]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = PUBLIC_URL.startswith("https://")
TRUSTED_PROXIES = env.items("COUNTERHAND_PROXIES")
# Only a trusted proxy can say that a request came over TLS. Without one, this would loop.
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE and bool(TRUSTED_PROXIES)
SECURE_SSL_HOST = urlsplit(PUBLIC_URL).netloc
SECURE_REDIRECT_EXEMPT = [r"^(healthz|livez|metrics)$"]
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if SESSION_COOKIE_SECURE else 0
# HSTS for subdomains, and preloading, would bind hosts that are not this server's to decide for.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
METRICS_TOKEN = env.text("COUNTERHAND_METRICS_TOKEN")

# The agent

ANTHROPIC_API_KEY = env.text("ANTHROPIC_API_KEY")
ANTHROPIC_BASE_URL = env.text("ANTHROPIC_BASE_URL", "https://api.anthropic.com")
MODEL = env.text("COUNTERHAND_MODEL", "claude-sonnet-5-6")
FAST_MODEL = env.text("COUNTERHAND_FAST_MODEL", "claude-haiku-5-5")
MODEL_TIMEOUT = env.seconds("COUNTERHAND_MODEL_TIMEOUT", 15)
# Dollars for a million tokens, in/out. They are only used to estimate cost.
MODEL_PRICES = {"claude-sonnet-5-6": "2/10", "claude-haiku-5-5": "0.10/0.50"}
MODEL_PRICES |= env.prices("COUNTERHAND_MODEL_PRICES")
ENCODER = env.text("COUNTERHAND_ENCODER", "Xenova/all-MiniLM-L6-v2")
RERANKER = env.text("COUNTERHAND_RERANKER", "cross-encoder/ms-marco-MiniLM-L6-v2")
HOOKS = env.items("COUNTERHAND_HOOKS")
MESSAGES_PER_MINUTE = env.number("COUNTERHAND_MESSAGES_PER_MINUTE", 30)
CONVERSATIONS_PER_MINUTE = env.number("COUNTERHAND_CONVERSATIONS_PER_MINUTE", 60)
WORKER_THREADS = env.number("COUNTERHAND_WORKER_THREADS", 16)
MODEL_SEATS = env.number("COUNTERHAND_MODEL_SEATS", 64)

# The shop's own systems

stores = read_declarations(env)
for each in stores:
    vars().update(each.settings)
store = next(each for each in stores if each.chosen)
STORE = store.store
PRODUCT_URL = "/products/{id}/" if DEMO else env.text("COUNTERHAND_PRODUCT_URL", store.product_url)
STRIPE_KEY = env.text("STRIPE_API_KEY")
STRIPE_WEBHOOK_SECRET = env.text("STRIPE_WEBHOOK_SECRET")
STRIPE_URL = env.text("STRIPE_BASE_URL", "https://api.stripe.com")

# Database, broker and mail

database = env.database("DATABASE_URL") or {"ENGINE": "sqlite3", "NAME": DATA_DIR / "db.sqlite3"}
if database["ENGINE"].endswith("sqlite3"):
    database["ENGINE"] = "config.database.sqlite3"
    # SQLite ignores select_for_update, so every transaction takes the write lock as it begins.
    database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 20,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON",
    }
else:
    pool = {"min_size": 2, "max_size": WORKER_THREADS + 4, "timeout": 10}
    database["ENGINE"] = "config.database.postgresql"
    database["OPTIONS"] = {"pool": pool, **database.get("OPTIONS", {})}
    database["CONN_HEALTH_CHECKS"] = True
DATABASES = {"default": database}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

REDIS_URL = env.redis("REDIS_URL")
redis_prefix = env.text("COUNTERHAND_REDIS_PREFIX", "counterhand")
layer: dict[str, Any] = {"BACKEND": "config.layer.Layer"}
if REDIS_URL:
    config = {"hosts": [REDIS_URL], "prefix": redis_prefix}
    layer = {"BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer", "CONFIG": config}
CHANNEL_LAYERS = {"default": layer}
caches = "django.core.cache.backends"
pulse: dict[str, Any] = {"BACKEND": f"{caches}.filebased.FileBasedCache"}
if REDIS_URL:
    pulse = {"BACKEND": f"{caches}.redis.RedisCache", "OPTIONS": {"socket_timeout": 2}}
pulse |= {"LOCATION": REDIS_URL or DATA_DIR / "pulse", "KEY_PREFIX": redis_prefix}
CACHES = {"default": {"BACKEND": f"{caches}.locmem.LocMemCache"}, "pulse": pulse}

CELERY_BROKER_URL = REDIS_URL or "memory://localhost/"
CELERY_BROKER_TRANSPORT = None if REDIS_URL else "config.broker:Transport"
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_DEFAULT_QUEUE = redis_prefix
CELERY_TASK_IGNORE_RESULT = True
CELERY_RESULT_EXPIRES = None  # or Celery adds a job by the time of day, which can hold up ours
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_PREFETCH_MULTIPLIER = 4 if REDIS_URL else 0
# Seconds apart.
PERIODIC_JOBS = {
    **store.jobs,
    "audit.seal": 2,
    "support.sweep": 2,
    "support.follow_up": 10,
    "orders.reconcile": 10,
    "config.send_webhooks": 2,
    "orders.store_vectors": 5,
    "support.send_mail": 2,
    "support.mail_unread": 20,
    "escalations.sweep": 5,
    "escalations.store_days": 300,
    "uploads.work": 5,
    "compliance.erase": 30,
}

MAIL_IS_SET_UP = bool(env.text("EMAIL_URL") or PROFILE)
vars().update(env.mail("EMAIL_URL"))
if DEMO:
    EMAIL_BACKEND = "django.core.mail.backends.filebased.EmailBackend"
    EMAIL_FILE_PATH = DATA_DIR / "mail"
EMAIL_TIMEOUT = 15  # seconds for a whole mail: see support.channels.email.smtp
DEFAULT_FROM_EMAIL = env.text("COUNTERHAND_FROM_EMAIL", f"support@{hostname}")

# Django

INSTALLED_APPS = [
    "unfold",
    "unfold.contrib.filters",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "axes",
    "django_otp",
    "django_otp.plugins.otp_static",
    "django_otp.plugins.otp_totp",
    "corsheaders",
    "rest_framework",
    "drf_spectacular",
    "audit",
    "audit.privacy",
    "orders",
    *STORE_PACKAGES,
    "support",
    "escalations",
    "support.uploads",
    "demo",
    "config",  # last, because its roles need the other apps' permissions
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "config.http.content_policy.ContentPolicy",
    "corsheaders.middleware.CorsMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "config.http.busy.RepeatUnlessBusyMiddleware",
    "config.http.errors.ErrorMiddleware",
    "config.http.busy.BusyMiddleware",
]
CSRF_FAILURE_VIEW = "config.http.errors.stale_form"
ROOT_URLCONF = "config.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ROOT / "templates"],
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
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
SESSION_ENGINE = "escalations.staff.signin.sessions"
AUTHENTICATION_BACKENDS = ["escalations.staff.signin.backend.Backend"]
# By name and address together, so that a stranger cannot lock the owner out.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = AXES_ENABLE_ADMIN = False
AXES_SENSITIVE_PARAMETERS = ["username", "ip_address", "code"]
SILENCED_SYSTEM_CHECKS += ["axes.W002"]  # the form tells of a lockout, and not its middleware
OTP_TOTP_ISSUER = f"Counterhand at {hostname}".replace(":", "")
OTP_TOTP_SYNC = False  # or one code that is typed a little late would count as a slow clock
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        **{name: [SELF] for name in ("default-src", "script-src", "form-action")},
        **{name: [NONE] for name in ("base-uri", "object-src", "frame-ancestors")},
        "style-src": [SELF, NONCE],
        "img-src": [SELF, "data:", "blob:"],
    }
}
LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"
CORS_URLS_REGEX = r"^/(api/v1/(conversations|widget)/|widget\.js)"
MEDIA_ROOT = DATA_DIR / "uploads"
FILE_UPLOAD_PERMISSIONS = 0o600
STATIC_URL = "/static/"
SERVESTATIC_USE_FINDERS = True  # served from the installed packages, with no collectstatic step

LANGUAGES = [("en", "English"), ("zh-hans", "简体中文")]
LANGUAGE_CODE = env.choice("COUNTERHAND_LANGUAGE", *dict(LANGUAGES))
LOCALE_PATHS = [ROOT / "config" / "locale"]
TIME_ZONE = env.time_zone("COUNTERHAND_TIME_ZONE")

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "escalations.staff.tokens.BearerAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["orders.api.access.HasPermission"],
    "DEFAULT_PARSER_CLASSES": ["orders.api.parsers.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "orders.api.errors.explain_error",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Counterhand",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SERVE_INCLUDE_SCHEMA": False,
    "POSTPROCESSING_HOOKS": [
        "drf_spectacular.hooks.postprocess_schema_enums",
        "orders.api.errors.describe_errors",
    ],
}

log_format = env.choice("COUNTERHAND_LOG_FORMAT", "text" if PROFILE else "json", "json", "text")
log_level = env.choice("COUNTERHAND_LOG_LEVEL", "warning", "info", "error").upper()
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "json": {"()": "config.operations.logs.JsonFormatter"},
        "text": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"},
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": log_format}},
    "root": {"handlers": ["stderr"], "level": "ERROR" if log_level == "ERROR" else "WARNING"},
    "loggers": {
        "django": {"level": "ERROR"},
        **{
            app: {"level": log_level}
            for app in ("config", "demo", "escalations", "orders", "support")
        },
    },
}
