"""Requests, from the host name to the log."""

import socket
import sys
from typing import Any
from urllib.parse import urlsplit

import ifaddr
from django.core.exceptions import ImproperlyConfigured

from memoryhub.runtime.log_files import log_file
from memoryhub.settings.base import env

ROOT_URLCONF = "memoryhub.urls"
SECURE_REFERRER_POLICY = "same-origin"
DATA_UPLOAD_MAX_MEMORY_SIZE = 10 * 1024 * 1024
# A longer body waits in a temporary file.
FILE_UPLOAD_MAX_MEMORY_SIZE = 256 * 1024

# The address that people use, when a proxy stands in front.
MEMORYHUB_PUBLIC_URL = env.str("MEMORYHUB_PUBLIC_URL", "").rstrip("/")
_public = urlsplit(MEMORYHUB_PUBLIC_URL)
if MEMORYHUB_PUBLIC_URL and (_public.scheme not in ("http", "https") or not _public.hostname or _public.path):
    raise ImproperlyConfigured("MEMORYHUB_PUBLIC_URL: give a scheme and a host only, as in https://memory.example.com.")
ALLOWED_HOSTS = [*env.list("MEMORYHUB_ALLOWED_HOSTS", default=[]), "localhost", "127.0.0.1", "[::1]"]
if not MEMORYHUB_PUBLIC_URL:
    # This machine's own names and addresses: none of them is one that a stranger could point elsewhere.
    _own = [each.ip for adapter in ifaddr.get_adapters() for each in adapter.ips]
    ALLOWED_HOSTS += [ip if isinstance(ip, str) else f"[{ip[0]}]" for ip in _own]
    ALLOWED_HOSTS += [socket.gethostname(), "0.0.0.0", "host.docker.internal", "host.containers.internal"]
else:
    ALLOWED_HOSTS.append(_public.hostname)
    CSRF_TRUSTED_ORIGINS = [MEMORYHUB_PUBLIC_URL]
if _public.scheme == "https":
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = LANGUAGE_COOKIE_SECURE = True
    SECURE_SSL_HOST = _public.netloc
    SECURE_REDIRECT_EXEMPT = [r"^(healthz|readyz|metrics)/?$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

# Beside the server's own, the values of `Origin` that `/mcp` accepts.
MEMORYHUB_MCP_ORIGINS = env.list("MEMORYHUB_MCP_ORIGINS", default=[])

CSRF_FAILURE_VIEW = "memoryhub.error_pages.form_expired"
MIDDLEWARE = [
    "memoryhub.middleware.request_boundary",
    "memoryhub.metrics.measure",
    "django.middleware.security.SecurityMiddleware",
    "django.middleware.common.CommonMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
]

# A terminal shows only warnings. The full log goes to the home, or to standard error for a container's collector.
_to_file = env.str("MEMORYHUB_LOG", "file") != "stderr"
_handlers: dict[str, dict[str, Any]] = {
    "stderr": {
        "class": "logging.StreamHandler",
        "formatter": "text" if sys.stderr.isatty() else "json",
        "level": "WARNING" if _to_file else "DEBUG",
        "filters": ["unrepeated"] if _to_file else [],
    }
}
if _to_file:
    _handlers["file"] = {"class": "logging.FileHandler", "formatter": "json", "filename": log_file(), "delay": True}
_level = env.str("MEMORYHUB_LOG_LEVEL", "INFO").upper()
if _level not in ("DEBUG", "INFO", "WARNING", "ERROR"):
    raise ImproperlyConfigured("MEMORYHUB_LOG_LEVEL: choose debug, info, warning or error.")

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "memoryhub.logs.JsonFormatter"}, "text": {"()": "memoryhub.logs.TextFormatter"}},
    "filters": {"unrepeated": {"()": "memoryhub.logs.Unrepeated"}},
    "handlers": _handlers,
    "root": {"handlers": list(_handlers), "level": "WARNING"},
    "loggers": {
        **{name: {"level": _level} for name in ("memoryhub", "memories", "tenants")},
        "django": {"handlers": [], "level": "WARNING"},
        # These quote the request's path, which can hold a user's id or a portal token.
        **{name: {"level": "CRITICAL"} for name in ("django.request", "django.security", "uvicorn.access")},
    },
}
