import hashlib
from pathlib import Path

import environ

from orchestrator.core import environment, variables
from orchestrator.core.errors import BadInput
from orchestrator.core.home import Home

HOME = Home.from_environment()
HOME.create()

ALLOW_API_KEY_ENV = variables.switch("ORCH_ALLOW_API_KEY_ENV")
ACCESS_AUDIENCE = variables.text("ORCH_ACCESS_AUDIENCE")
ACCESS_TEAM_URL = variables.origin("ORCH_ACCESS_TEAM_URL")
if bool(ACCESS_AUDIENCE) != bool(ACCESS_TEAM_URL):
    raise BadInput("bad_variable", "Set both ORCH_ACCESS_TEAM_URL and ORCH_ACCESS_AUDIENCE.")
DEMO_AGENT = variables.switch("ORCH_DEMO_AGENT")
DEMO_WORKSPACE = variables.switch("ORCH_DEMO_WORKSPACE")
EXTRA_HOSTS = variables.names("ORCH_ALLOWED_HOSTS")
LEASE_SECONDS = variables.count("ORCH_LEASE_SECONDS") or 30
MAX_CHECKS = variables.count("ORCH_MAX_CHECKS") or 2
MAX_TURNS = variables.count("ORCH_MAX_TURNS")
PUBLIC_URL = variables.origin("ORCH_PUBLIC_URL")
SERVICES = variables.switch("ORCH_FEATURE_SERVICES", default=True)
SERVICE_HOSTS = variables.switch("ORCH_SERVICE_HOSTS")
# The default depends on the instance, so two on one machine seldom pick the same ports.
SERVICE_PORT_BASE = (
    variables.count("ORCH_SERVICE_PORT_BASE") or 11000 + int(HOME.instance_id, 16) % 90 * 100
)
if SERVICE_PORT_BASE > 65_000:
    raise BadInput("bad_variable", "ORCH_SERVICE_PORT_BASE must be at most 65000.")
REVIEW_REQUESTS = variables.switch("ORCH_REVIEW_REQUESTS", default=True)

DEBUG = False
SECRET_KEY = HOME.secret_key()
ROOT_URLCONF = "hosting.urls"
USE_I18N = False
TIME_ZONE = "UTC"
environment.note_time_zone()

INSTALLED_APPS = [
    # Our apps, from the lowest layer to the highest.
    "orchestrator.core",
    "agents",
    "projects",
    "worktrees",
    "tasks",
    "checks",
    "reviews",
    "planning",
    "automations",
    "chains",
    "services",
    "terminal",
    "landing",
    "dashboard",
    "hosting",
    "django.contrib.admin.apps.SimpleAdminConfig",  # only the web process loads its pages
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "template_partials",
]

MIDDLEWARE = [
    "django_htmx.middleware.HtmxMiddleware",  # first, because every refusal reads `request.htmx`
    "django.middleware.security.SecurityMiddleware",
    "orchestrator.core.middleware.browser_policy",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "orchestrator.core.middleware.gate",
    "orchestrator.core.middleware.CsrfUnlessTokenMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "orchestrator.core.middleware.RefusalMiddleware",
    "orchestrator.core.middleware.rendering_budget",
    "dashboard.middleware.event_cursor",
]

if _url := variables.server_url("DATABASE_URL", "postgresql://user:password@host/name"):
    _server = environ.Env.db_url_config(_url)
    if not _server["NAME"]:
        raise BadInput("bad_variable", "DATABASE_URL must end with the database's name.")
    _options = {"connect_timeout": 10, **_server.get("OPTIONS", {})}
    _database = _server | {"ENGINE": "orchestrator.core.postgresql", "OPTIONS": _options}
else:
    _database = {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": HOME.database,
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
        },
    }
DATABASES = {"default": _database}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
ON_POSTGRESQL = bool(_url)

# Without DATABASE_URL, a REDIS_URL is probably meant for the person's own app, so it is ignored.
REDIS_URL = variables.server_url("REDIS_URL", "redis://host:6379/0") if ON_POSTGRESQL else ""
# The consumers do not block on the queue: a wake-up signals each task. A task lost in a power cut
# is queued again from its database row, so the queue needs no fsync.
HUEY = {"name": f"orch{HOME.instance_id}", "results": False} | (
    {"huey_class": "huey.RedisHuey", "url": REDIS_URL, "blocking": False}
    if REDIS_URL
    else {"huey_class": "huey.SqliteHuey", "filename": str(HOME.job_queue), "fsync": False}
)

# The gate checks Host itself, to admit any IP address and to explain a refusal.
ALLOWED_HOSTS = ["*"]
# Cookies ignore ports, so each instance names its own.
SESSION_COOKIE_NAME = f"orch_{HOME.instance_id}_sessionid"
CSRF_COOKIE_NAME = f"orch_{HOME.instance_id}_csrftoken"
SESSION_COOKIE_AGE = 90 * 24 * 3600
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
CSRF_FAILURE_VIEW = "orchestrator.core.responses.csrf_failure"
DATA_UPLOAD_MAX_MEMORY_SIZE = 8 * 2**20
DATA_UPLOAD_MAX_NUMBER_FIELDS = 2000  # a bulk action can name each of its tasks three times
MOST_WEBSOCKET_BYTES = 64 * 2**20  # in one message, either way

# A wheel keeps templates and static files inside the package; a checkout keeps them beside it.
_package = Path(__file__).resolve().parent
_assets = _package if (_package / "templates").is_dir() else _package.parent

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "django.templatetags.static",
                "orchestrator.core.templatetags.display",
                "template_partials.templatetags.partials",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]

_stamps = sorted((str(file), file.stat().st_mtime) for file in (_assets / "static").rglob("*"))
STATIC_URL = f"/static/{hashlib.sha256(repr(_stamps).encode()).hexdigest()[:8]}/"
STATICFILES_DIRS = [_assets / "static"]

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"()": "orchestrator.core.logs.WithoutSecrets"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    # A refusal is an answer, not a fault.
    "loggers": {"django": {"level": "ERROR"}}
    | {
        f"django.security.{refused}": {"level": "CRITICAL"}
        for refused in ("RequestDataTooBig", "TooManyFieldsSent", "TooManyFilesSent")
    },
}
