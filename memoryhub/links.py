"""Addresses that leave the browser: in an invitation, a portal link, OAuth's metadata or a command to copy."""

from django.conf import settings
from django.http import HttpRequest


def public_url(request: HttpRequest, path: str = "") -> str:
    return (settings.MEMORYHUB_PUBLIC_URL or f"{request.scheme}://{request.get_host()}") + path
