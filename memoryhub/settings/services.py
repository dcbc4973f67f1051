"""Models, file storage and the hosts that tenants may have us call."""

from memoryhub.settings.base import MEMORYHUB_HOME, env

MEMORYHUB_EMBEDDING_MODEL = env.str("MEMORYHUB_EMBEDDING_MODEL", "")
MEMORYHUB_EMBEDDING_BASE_URL = env.str("MEMORYHUB_EMBEDDING_BASE_URL", "")
MEMORYHUB_EMBEDDING_API_KEY = env.str("MEMORYHUB_EMBEDDING_API_KEY", "")

MEMORYHUB_LLM_BASE_URL = env.str("MEMORYHUB_LLM_BASE_URL", "")
MEMORYHUB_LLM_MODEL = env.str("MEMORYHUB_LLM_MODEL", "")
MEMORYHUB_LLM_API_KEY = env.str("MEMORYHUB_LLM_API_KEY", "")
MEMORYHUB_LLM_TIMEOUT = env.float("MEMORYHUB_LLM_TIMEOUT", 45)

MEMORYHUB_OUTBOUND_ALLOW = env.list("MEMORYHUB_OUTBOUND_ALLOW", default=[])

STORAGES = {
    "default": {
        "BACKEND": "django.core.files.storage.FileSystemStorage",
        "OPTIONS": {
            "location": env.str("MEMORYHUB_STORAGE", str(MEMORYHUB_HOME / "storage")),
            "file_permissions_mode": 0o600,
            "directory_permissions_mode": 0o700,
        },
    },
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
