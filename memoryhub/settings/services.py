"""Models, file storage and the hosts that tenants may have us call."""

import json
from contextlib import suppress
from importlib.util import find_spec
from typing import Any

from django.core.exceptions import ImproperlyConfigured

from memoryhub.settings.base import MEMORYHUB_HOME, env, seconds, whole_number


def _extra_body(name: str) -> dict[str, Any]:
    with suppress(ValueError):
        fields = json.loads(env.str(name, "").strip() or "{}")
        if isinstance(fields, dict) and "stream" not in fields:
            return fields
    raise ImproperlyConfigured(f'{name} must be a JSON object without "stream", such as {{"temperature": 0}}.')


MEMORYHUB_EMBEDDING_MODEL = env.str("MEMORYHUB_EMBEDDING_MODEL", "")
MEMORYHUB_EMBEDDING_BASE_URL = env.str("MEMORYHUB_EMBEDDING_BASE_URL", "")
MEMORYHUB_EMBEDDING_API_KEY = env.str("MEMORYHUB_EMBEDDING_API_KEY", "")
MEMORYHUB_EMBEDDING_EXTRA_BODY = _extra_body("MEMORYHUB_EMBEDDING_EXTRA_BODY")
MEMORYHUB_JUDGE_BASE = env.str("MEMORYHUB_JUDGE_BASE", "")
MEMORYHUB_RERANK_MODEL = env.str("MEMORYHUB_RERANK_MODEL", "")

MEMORYHUB_METRICS_TOKEN = env.str("MEMORYHUB_METRICS_TOKEN", "")

MEMORYHUB_LLM_BASE_URL = env.str("MEMORYHUB_LLM_BASE_URL", "")
MEMORYHUB_LLM_MODEL = env.str("MEMORYHUB_LLM_MODEL", "")
MEMORYHUB_LLM_API_KEY = env.str("MEMORYHUB_LLM_API_KEY", "")
MEMORYHUB_LLM_EXTRA_BODY = _extra_body("MEMORYHUB_LLM_EXTRA_BODY")
MEMORYHUB_LLM_MONTHLY_TOKEN_CAP = whole_number("MEMORYHUB_LLM_MONTHLY_TOKEN_CAP")
MEMORYHUB_LLM_GATHER_SECONDS = whole_number("MEMORYHUB_LLM_GATHER_SECONDS", 5)
MEMORYHUB_LLM_TIMEOUT = seconds("MEMORYHUB_LLM_TIMEOUT", 45)

MEMORYHUB_OUTBOUND_ALLOW = env.list("MEMORYHUB_OUTBOUND_ALLOW", default=[])

MEMORYHUB_LIMITS = {
    name: whole_number(f"MEMORYHUB_{name.upper()}")
    for name in ("requests_per_minute", "requests_per_day", "max_memories")
}

_storage = env.str("MEMORYHUB_STORAGE", "") or str(MEMORYHUB_HOME / "storage")
STORAGES: dict[str, dict[str, Any]] = {
    "default": {
        "BACKEND": "django.core.files.storage.FileSystemStorage",
        "OPTIONS": {
            "location": _storage,
            "file_permissions_mode": 0o600,
            "directory_permissions_mode": 0o700,
        },
    },
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if _storage.startswith("s3://"):
    if not find_spec("storages"):
        raise ImproperlyConfigured("MEMORYHUB_STORAGE names a bucket: install memoryhub with its `s3` extra.")
    _bucket, _, _prefix = _storage.removeprefix("s3://").partition("/")
    # The endpoint and the credentials come from the usual AWS_* variables.
    STORAGES["default"] = {
        "BACKEND": "storages.backends.s3.S3Storage",
        "OPTIONS": {"bucket_name": _bucket, "location": _prefix.strip("/"), "max_memory_size": 8 * 1024 * 1024},
    }
