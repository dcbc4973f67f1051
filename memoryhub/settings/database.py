"""PostgreSQL, its schemas, and the queue that lives in it."""

from typing import Any

from psycopg.conninfo import conninfo_to_dict

from memoryhub.runtime.postgres import database_url
from memoryhub.settings.base import env

WEB_THREADS = env.int("MEMORYHUB_WEB_THREADS", 10)

_options: dict[str, Any] = {"connect_timeout": 3, **conninfo_to_dict(database_url())}
_database = {
    "ENGINE": "django_tenants.postgresql_backend",
    "NAME": _options.pop("dbname", "memoryhub"),
    "USER": _options.pop("user", ""),
    "PASSWORD": _options.pop("password", ""),
    "HOST": _options.pop("host", ""),
    "PORT": _options.pop("port", ""),
    "OPTIONS": _options,
    "CONN_HEALTH_CHECKS": True,
}
if env.str("MEMORYHUB_ROLE", "") == "web":
    _options["pool"] = {"min_size": 2, "max_size": WEB_THREADS + 4, "timeout": 3}
else:
    # django-q2 forks, and a pool does not survive a fork.
    _database["CONN_MAX_AGE"] = 60

DATABASES = {"default": _database}
DATABASE_ROUTERS = ["django_tenants.routers.TenantSyncRouter"]
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TENANT_MODEL = "tenants.Tenant"
TENANT_LIMIT_SET_CALLS = True

Q_CLUSTER = {
    "name": "memoryhub",
    "orm": "default",
    "poll": 0.05,
    "bulk": 20,
    # Jobs run on this one process's threads (see tenants.jobs.worker), so it is never recycled under them.
    "workers": 1,
    "queue_limit": 50,
    "recycle": 2**62,
    "timeout": 50,
    "retry": 60,
    "max_attempts": 3,
    "ack_failures": True,
    "save_limit": -1,
    "catch_up": False,
    "log_level": "WARNING",
}
