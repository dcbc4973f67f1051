"""Creating, suspending and deleting tenants. Each goes on the platform's chain, which outlives the schema."""

import re
import uuid

from django.core.files.storage import default_storage
from django.db import IntegrityError, connection

from audit.actor import Actor
from audit.files import file_names
from audit.log import audited
from audit.models import Head
from tenants.errors import Conflict, Invalid, NotFound
from tenants.models import Tenant
from tenants.scope import public_scope, tenant_scope

_SLUG = re.compile(r"[a-z0-9][a-z0-9_-]{0,62}")


def get_tenant(slug: str) -> Tenant:
    tenant = Tenant.objects.filter(slug=slug).first() if _SLUG.fullmatch(slug) else None
    if tenant is None:
        raise NotFound("There is no tenant with that slug. `memoryhub tenant list` shows them.")
    return tenant


def create_tenant(actor: Actor, slug: str, name: str = "") -> Tenant:
    """Make the tenant and migrate its schema in one transaction, so that no half-made tenant is ever seen."""
    if not _SLUG.fullmatch(slug):
        raise Invalid("slug: use up to 63 lower-case letters, digits, '-' and '_', starting with a letter or digit.")
    if len(name) > 200:
        raise Invalid("name: use at most 200 characters.")
    tenant_id = uuid.uuid4()
    tenant = Tenant(id=tenant_id, slug=slug, name=name or slug, schema_name=f"tenant_{tenant_id.hex}")
    with public_scope(), audited(actor) as log:
        try:
            tenant.save()
        except IntegrityError:
            raise Conflict("slug: a tenant with this slug exists already.", "tenant_exists") from None
        _check_owner()
        tenant.create_schema(verbosity=0)
        log.add("tenant.created", tenant.id)
    return tenant


def suspend_tenant(actor: Actor, tenant: Tenant, suspended: bool = True) -> None:
    """A suspended tenant keeps its data, and its keys stop working."""
    with public_scope(), audited(actor) as log:
        tenant.suspended = suspended
        tenant.save(update_fields=["suspended"])
        log.add("tenant.suspended" if suspended else "tenant.resumed", tenant.id)


def delete_tenant(actor: Actor, tenant: Tenant) -> None:
    """Drop the tenant's schema, files, keys, jobs and memberships. The platform's chain keeps where its chain ended."""
    with public_scope(), audited(actor) as log:
        _check_owner()
        with tenant_scope(tenant):
            head = Head.objects.get()
        log.add("tenant.deleted", tenant.id, events=head.seq, last_hash=head.hash)
        with connection.cursor() as cursor:
            cursor.execute(f"DROP SCHEMA {connection.ops.quote_name(tenant.schema_name)} CASCADE")
        Tenant.objects.filter(id=tenant.id).delete()
    for folder in ("exports", "uploads"):
        for name in file_names(f"{folder}/{tenant.id}"):
            default_storage.delete(name)


def _check_owner() -> None:
    with connection.cursor() as cursor:
        cursor.execute("SELECT has_database_privilege(current_database(), 'CREATE')")
        if not cursor.fetchone()[0]:
            detail = "This database role can't make or drop schemas: run `memoryhub tenant` as the database's owner."
            raise Conflict(detail, "not_database_owner")
