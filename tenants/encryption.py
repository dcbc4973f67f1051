"""Encryption of the secrets that must be read back, under a key derived from the installation's secret key."""

import base64

from cryptography.fernet import Fernet
from django.utils.crypto import salted_hmac


def _fernet() -> Fernet:
    return Fernet(base64.urlsafe_b64encode(salted_hmac("memoryhub.encryption", "", algorithm="sha256").digest()))


def encrypt(secret: str) -> str:
    return _fernet().encrypt(secret.encode()).decode()


def decrypt(token: str) -> str:
    """Raises `cryptography.fernet.InvalidToken` if the secret key has changed."""
    return _fernet().decrypt(token).decode()
