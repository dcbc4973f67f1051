"""Addresses that leave the browser: in an invitation, a portal link or a command to copy."""

from django.conf import settings
from django.http import HttpRequest


def public_url(request: HttpRequest, path: str) -> str:
    return settings.MEMORYHUB_PUBLIC_URL + path if settings.MEMORYHUB_PUBLIC_URL else request.build_absolute_uri(path)
