"""Making, checking, rotating and revoking API keys."""

import secrets
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import TypeVar
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS
from django.utils import timezone

from audit.actor import Actor
from audit.log import audited
from tenants.encryption import digest_of
from tenants.errors import Conflict, Forbidden, Invalid, Unauthenticated, Unavailable
from tenants.lookup import first_or_404
from tenants.models import ApiKey, Scope, Tenant
from tenants.models.key import Key
from tenants.scope import tenant_scope
from tenants.sql import run_sql

AnyKey = TypeVar("AnyKey", bound=Key)
LONGEST_OVERLAP = timedelta(days=30)

_KEY, _TENANT = ([field.attname for field in model._meta.concrete_fields] for model in (ApiKey, Tenant))
# Prepared, because building and planning this queryset would take about a tenth of a recall's time.
_KEY_AND_TENANT = f"""
    SELECT {", ".join([*(f'key."{name}"' for name in _KEY), *(f'tenant."{name}"' for name in _TENANT)])}
    FROM tenants_apikey key JOIN tenants_tenant tenant ON tenant.id = key.tenant_id WHERE digest = %s
"""


def create_key(
    actor: Actor,
    tenant: Tenant,
    scopes: Iterable[str] = tuple(Scope.values),
    *,
    name: str = "",
    subject_id: UUID | None = None,
    expires_at: datetime | None = None,
) -> tuple[ApiKey, str]:
    """Return the key's row and its secret, which can't be had again."""
    wanted = set(scopes)
    if not wanted or not wanted <= set(Scope.values):
        raise Invalid(f"scopes: choose one or more of {', '.join(Scope.values)}.")
    if len(name) > 200:
        raise Invalid("name: use at most 200 characters.")
    secret = f"mh_{secrets.token_hex(32)}"
    with tenant_scope(tenant), audited(actor) as log:
        key = ApiKey.objects.create(
            tenant=tenant,
            name=name,
            prefix=secret[:11],
            digest=digest_of(secret),
            scopes=[scope for scope in Scope.values if scope in wanted],
            subject_id=subject_id,
            expires_at=expires_at,
        )
        log.add("key.created", key.id, subject_id, scopes=key.scopes, expires_at=expires_at)
    return key, secret


def revoke_key(actor: Actor, tenant: Tenant, key_id: UUID) -> ApiKey:
    with tenant_scope(tenant), audited(actor) as log:
        key = first_or_404(ApiKey.objects.select_for_update().filter(tenant=tenant, id=key_id), "There is no such key.")
        if key.revoked_at is None:
            key.revoked_at = timezone.now()
            key.save(update_fields=["revoked_at"])
            log.add("key.revoked", key.id, key.subject_id)
    return key


def rotate_key(actor: Actor, tenant: Tenant, key_id: UUID, overlap: timedelta) -> tuple[ApiKey, str]:
    """Make a successor with the same rights and expiry. The old key works for `overlap` more, while clients move."""
    if not timedelta(0) <= overlap <= LONGEST_OVERLAP:
        raise Invalid(f"overlap: use at most {LONGEST_OVERLAP.days} days.")
    with tenant_scope(tenant), audited(actor) as log:
        old = first_or_404(ApiKey.objects.select_for_update().filter(tenant=tenant, id=key_id), "There is no such key.")
        if not old.usable:
            raise Conflict("This key has ended already. Create a new one.", "key_ended")
        new, secret = create_key(
            actor, tenant, old.scopes, name=old.name, subject_id=old.subject_id, expires_at=old.expires_at
        )
        old.expires_at = min(filter(None, [old.expires_at, timezone.now() + overlap]))
        old.save(update_fields=["expires_at"])
        log.add("key.rotated", old.id, old.subject_id, successor=new.id, expires_at=old.expires_at)
    return new, secret


def authenticate(secret: str) -> ApiKey:
    """The usable key with this secret, with its tenant loaded."""
    key = None
    if rows := run_sql(_KEY_AND_TENANT, [digest_of(secret)], prepare=True):
        key = ApiKey.from_db(DEFAULT_DB_ALIAS, _KEY, rows[0][: len(_KEY)])
        key.tenant = Tenant.from_db(DEFAULT_DB_ALIAS, _TENANT, rows[0][len(_KEY) :])
    return admit_key(key)


def admit_key(found: ApiKey | None) -> ApiKey:
    """Refuse a key that may not be used now, and note the use of one that may."""
    key = check_key(found)
    if key.tenant.restoring is not None:
        raise Unavailable("The tenant is being restored from a backup.", "tenant_restoring", retry_after=10)
    if key.tenant.suspended:
        raise Forbidden("The tenant is suspended.", "tenant_suspended")
    key.note_use()
    return key


def check_key(key: AnyKey | None) -> AnyKey:
    if key is None:
        raise Unauthenticated("The API key is not valid.")
    if not key.usable:
        raise Unauthenticated("The API key was revoked." if key.revoked_at else "The API key has expired.")
    return key
