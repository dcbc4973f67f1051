"""Encryption of the secrets that must be read back, under a key derived from the installation's secret key."""

import base64

from cryptography.fernet import Fernet
from django.utils.crypto import salted_hmac


def _fernet(key: str) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(salted_hmac("memoryhub.encryption", key, algorithm="sha256").digest()))


def encrypt(secret: str, key: str = "") -> str:
    """With `key`, reading it back takes that too."""
    return _fernet(key).encrypt(secret.encode()).decode()


def decrypt(token: str, key: str = "") -> str:
    """Raises `cryptography.fernet.InvalidToken` if the secret key has changed."""
    return _fernet(key).decrypt(token).decode()
