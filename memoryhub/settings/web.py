"""Requests, from the host name to the log."""

from memoryhub.settings.base import env

ROOT_URLCONF = "memoryhub.urls"
ALLOWED_HOSTS = env.list("MEMORYHUB_ALLOWED_HOSTS", default=["*"])
SECURE_REFERRER_POLICY = "same-origin"
DATA_UPLOAD_MAX_MEMORY_SIZE = 10 * 1024 * 1024

MIDDLEWARE = [
    "memoryhub.middleware.request_boundary",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
]

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"()": "memoryhub.logs.ContentFreeFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        **{name: {"level": env.str("MEMORYHUB_LOG_LEVEL", "INFO")} for name in ("memoryhub", "memories", "tenants")},
        "django": {"handlers": [], "level": "WARNING"},
        # These quote the request's path, which can hold a user's id or a portal token.
        **{name: {"level": "CRITICAL"} for name in ("django.request", "django.security", "uvicorn.access")},
    },
}
