"""The operator's keys, with which a product's backend creates and manages tenants. They read no tenant's data."""

import secrets
from datetime import datetime
from uuid import UUID

from django.utils import timezone

from audit.actor import Actor
from audit.log import audited
from tenants.encryption import digest_of
from tenants.errors import Invalid, NotFound
from tenants.keys import check_key
from tenants.models import OperatorKey
from tenants.scope import public_scope

PREFIX = "mho_"


def create_operator_key(actor: Actor, name: str = "", expires_at: datetime | None = None) -> tuple[OperatorKey, str]:
    """Return the key's row and its secret, which can't be had again."""
    if len(name) > 200:
        raise Invalid("name: use at most 200 characters.")
    secret = f"{PREFIX}{secrets.token_hex(32)}"
    with public_scope(), audited(actor) as log:
        key = OperatorKey.objects.create(name=name, prefix=secret[:12], digest=digest_of(secret), expires_at=expires_at)
        log.add("operator_key.created", key.id, expires_at=expires_at)
    return key, secret


def revoke_operator_key(actor: Actor, key_id: UUID) -> None:
    with public_scope(), audited(actor) as log:
        if OperatorKey.objects.filter(id=key_id, revoked_at=None).update(revoked_at=timezone.now()):
            log.add("operator_key.revoked", key_id)
        elif not OperatorKey.objects.filter(id=key_id).exists():
            raise NotFound("There is no such key.")


def is_operator_secret(secret: str) -> bool:
    return secret.startswith(PREFIX)


def authenticate_operator(secret: str) -> OperatorKey:
    key = check_key(OperatorKey.objects.filter(digest=digest_of(secret)).first())
    key.note_use()
    return key
