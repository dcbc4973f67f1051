"""The home folder, the secret key and the installed apps."""

import math
from contextlib import suppress
from pathlib import Path

import environ
from django.core.exceptions import ImproperlyConfigured

from memoryhub.runtime.home import cache_dir, home_dir, secret_key

env = environ.Env()


def whole_number(name: str, default: int = 0, least: int = 0) -> int:
    given = env.str(name, "").strip() or str(default)
    if not given.isdecimal() or int(given) < least:
        raise ImproperlyConfigured(f"{name} must be a whole number, {least} or more.")
    return int(given)


def seconds(name: str, default: float) -> float:
    with suppress(ValueError):
        if 0 < (given := float(env.str(name, "").strip() or default)) < math.inf:
            return given
    raise ImproperlyConfigured(f"{name} must be a number of seconds, more than 0.")


PACKAGE_DIR = Path(__file__).resolve().parent.parent
MEMORYHUB_HOME = home_dir()
MEMORYHUB_CACHE = cache_dir()
SECRET_KEY = secret_key()
DEBUG = False

# `audit` is in both lists: the platform has a chain, and so has each tenant.
SHARED_APPS = [
    "memoryhub",
    "memoryhub.console",
    "django_tenants",
    "tenants",
    "audit",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "csp",
    "django_htmx",
    "django_q",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
    "template_partials",
]
TENANT_APPS = ["audit", "memories"]
INSTALLED_APPS = list(dict.fromkeys(SHARED_APPS + TENANT_APPS))

USE_TZ = True
TIME_ZONE = "UTC"
