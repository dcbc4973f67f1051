"""PostgreSQL, its schemas, and the queue that lives in it."""

import hmac
from typing import Any

from memoryhub.runtime.external import url_parts
from memoryhub.runtime.postgres import database_url
from memoryhub.runtime.presence import connection_label
from memoryhub.settings.base import SECRET_KEY, env, whole_number

WEB_THREADS = whole_number("MEMORYHUB_WEB_THREADS", 12, least=1)
# How long a request may wait for one statement. Jobs and commands may wait for as long as it takes.
DATABASE_STATEMENT_SECONDS = (
    whole_number("MEMORYHUB_STATEMENT_SECONDS", 14, least=1) if env.str("MEMORYHUB_ROLE", "") == "web" else None
)

_options: dict[str, Any] = {
    "application_name": connection_label(env.str("MEMORYHUB_ROLE", "command"), SECRET_KEY),
    # A server that has vanished from the network is given up on in seconds, not the kernel's quarter of an hour.
    "connect_timeout": 3,
    "tcp_user_timeout": 5000,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    **url_parts(database_url()),
}
DATABASES = {
    "default": {
        "ENGINE": "memoryhub.database",
        "NAME": _options.pop("dbname", None) or _options.get("user", "memoryhub"),
        "USER": _options.pop("user", ""),
        "PASSWORD": _options.pop("password", ""),
        "HOST": _options.pop("host", ""),
        "PORT": _options.pop("port", ""),
        "OPTIONS": _options,
        # Requests and jobs run on fixed sets of threads, each of which keeps its connection. Unlike psycopg's pool,
        # that fails at once while the database is down, and works as soon as it is back.
        "CONN_MAX_AGE": 3600,
        "CONN_HEALTH_CHECKS": True,
    }
}
DATABASE_ROUTERS = ["django_tenants.routers.TenantSyncRouter"]
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TENANT_MODEL = "tenants.Tenant"
TENANT_LIMIT_SET_CALLS = True


def _cache_key(key: str, prefix: str, version: int) -> str:
    """A key can name a client's address, so only a keyed hash of it is stored."""
    return hmac.new(SECRET_KEY.encode(), f"{version}:{key}".encode(errors="replace"), "sha256").hexdigest()


CACHES = {
    # Shared by all nodes. It holds counts only: erasure does not look here.
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "memoryhub_cache",
        "KEY_FUNCTION": _cache_key,
        "OPTIONS": {"MAX_ENTRIES": 20_000},
    },
    "process": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"},
}

# The `Job` table holds the queue, retries and results (see tenants.jobs.broker), so django-q2 stores nothing.
Q_CLUSTER = {
    "name": "memoryhub",
    "cache": "process",
    "broker_class": "tenants.jobs.broker.JobBroker",
    "recycle": 2**62,
    "save_limit": -1,
    "log_level": "WARNING",
    # Unused, but it warns unless this is set and is less than `retry`.
    "timeout": 50,
}
