"""Hashing the secrets that are only compared, and encrypting those that must be read back."""

import base64
import hashlib

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac


def digest_of(text: str) -> str:
    """A plain SHA-256. A key or a token has 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _fernet(key: str) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(salted_hmac("memoryhub.encryption", key, algorithm="sha256").digest()))


def encrypt(secret: str, key: str = "") -> str:
    """Under a key derived from the installation's secret key. With `key`, reading it back takes that too."""
    return _fernet(key).encrypt(secret.encode()).decode()


def decrypt(token: str, key: str = "") -> str:
    """Raises `cryptography.fernet.InvalidToken` if the secret key has changed."""
    return _fernet(key).decrypt(token).decode()


def unsealed(token: str) -> str | None:
    """None if it is empty, or the secret key has changed."""
    try:
        return decrypt(token)
    except InvalidToken:
        return None
