"""Ed25519 signatures on JSON documents: receipts, checkpoints and the audit export.

The key is derived from the installation's secret key, so every node signs alike and the database never holds it.
"""

import base64
import json
from collections.abc import Mapping
from typing import Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from django.utils.crypto import salted_hmac


class BadSignature(Exception):
    """Its text says why the document can't be trusted."""


def _private_key() -> Ed25519PrivateKey:
    return Ed25519PrivateKey.from_private_bytes(salted_hmac("memoryhub.signing", "", algorithm="sha256").digest())


def public_key() -> str:
    """The installation's public key, in hexadecimal."""
    return _private_key().public_key().public_bytes_raw().hex()


def _signed_bytes(document: Mapping[str, Any]) -> bytes:
    covered = {name: value for name, value in document.items() if name != "signature"}
    return json.dumps(covered, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()


def sign(kind: str, fields: Mapping[str, Any]) -> dict[str, Any]:
    """`kind` is signed too, so that one sort of document can't pass for another. `fields` holds no floats."""
    document = {"format": kind, "format_version": 1, **fields, "public_key": public_key()}
    return document | {"signature": base64.b64encode(_private_key().sign(_signed_bytes(document))).decode()}


def check_signature(document: Any, kind: str, trusted_key: str) -> None:
    """Raise `BadSignature` unless the holder of `trusted_key` signed exactly this document."""
    if not isinstance(document, dict) or document.get("format") != kind:
        raise BadSignature(f"It is not a {kind} document.")
    try:
        key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(document["public_key"]))
        key.verify(base64.b64decode(document["signature"], validate=True), _signed_bytes(document))
    except (InvalidSignature, KeyError, TypeError, ValueError):
        raise BadSignature("Its signature does not match: it was changed after it was signed.") from None
    if document["public_key"] != trusted_key.strip().lower():
        raise BadSignature(f"It was signed with another key, {document['public_key']}.")
