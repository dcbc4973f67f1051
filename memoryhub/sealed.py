"""Carries values from one request to a later one, encrypted under a key that only the browser can present again."""

import json
from typing import Any

from cryptography.fernet import InvalidToken
from django.core.cache import cache

from tenants.encryption import decrypt, encrypt

KEPT_SECONDS = 300


def seal(value: Any, key: str) -> str:
    return encrypt(json.dumps(value, ensure_ascii=False), key)


def unseal(sealed: str, key: str) -> Any:
    """None if it was sealed under another key."""
    try:
        return json.loads(decrypt(sealed, key)) if sealed.isascii() else None
    except InvalidToken:
        return None


def put(key: str, value: Any) -> None:
    """Keep the value for the page that a form leads to. The cache stores only a hash of the key."""
    cache.set(f"sealed:{key}", seal(value, key), KEPT_SECONDS)


def take(key: str) -> Any:
    """What was put there, once; and after that None."""
    sealed = cache.get(f"sealed:{key}")
    return unseal(sealed, key) if sealed and cache.delete(f"sealed:{key}") else None
