"""Creating, suspending and deleting tenants. Each goes on the platform's chain, which outlives the schema."""

import re
import uuid

from django.core.files.storage import default_storage
from django.db import IntegrityError, connection

from audit.actor import Actor
from audit.files import file_names
from audit.log import audited
from audit.models import Event, Head
from tenants.errors import Conflict, Invalid, NotFound
from tenants.keys import create_key
from tenants.lookup import first_or_404
from tenants.models import Tenant
from tenants.schemas import build_schema, drop_schema, require_functions
from tenants.scope import public_scope, tenant_scope

_SLUG = re.compile(r"[a-z0-9][a-z0-9_-]{0,62}")


def get_tenant(slug: str) -> Tenant:
    tenant = Tenant.objects.filter(slug=slug).first() if _SLUG.fullmatch(slug) else None
    if tenant is None:
        raise NotFound("There is no tenant with that slug. `memoryhub tenant list` and `GET /v1/tenants` show them.")
    return tenant


def create_tenant(actor: Actor, slug: str, name: str = "") -> Tenant:
    """Make the tenant and its schema in one transaction, so that no half-made tenant is ever seen."""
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
        build_schema(tenant.id)
        log.add("tenant.created", tenant.id)
    return tenant


def provision_tenant(actor: Actor, slug: str, name: str = "") -> tuple[Tenant, str | None]:
    """Make a tenant together with a key that has every scope. A tenant that exists already comes with no secret."""
    try:
        with public_scope(), audited(actor):
            tenant = create_tenant(actor, slug, name)
            return tenant, create_key(actor, tenant, name="First key")[1]
    except Conflict as conflict:
        if conflict.code != "tenant_exists":
            raise
        return get_tenant(slug), None


def suspend_tenant(actor: Actor, tenant: Tenant, suspended: bool = True) -> None:
    """A suspended tenant keeps its data, and its keys stop working."""
    with public_scope(), audited(actor) as log:
        _lock(tenant)
        tenant.suspended = suspended
        tenant.save(update_fields=["suspended"])
        log.add("tenant.suspended" if suspended else "tenant.resumed", tenant.id)


def delete_tenant(actor: Actor, tenant: Tenant) -> None:
    """Drop the tenant's schema, files, keys, jobs and memberships. The platform's chain keeps where its chain ended."""
    with public_scope(), audited(actor) as log:
        require_functions()
        _lock(tenant)
        with tenant_scope(tenant), connection.cursor() as cursor:
            # Its requests and jobs are waited for now, and not with the platform's chain locked. Its head goes last.
            tables = sorted(set(connection.introspection.table_names()) - {Event._meta.db_table}, reverse=True)
            cursor.execute(f"LOCK TABLE {', '.join(map(connection.ops.quote_name, tables))}")
            head = Head.objects.get()
        Tenant.objects.filter(id=tenant.id).delete()
        log.add("tenant.deleted", tenant.id, events=head.seq, last_hash=head.hash)
        log.flush()
        drop_schema(tenant.id)
    for folder in ("exports", "uploads"):
        for name in file_names(f"{folder}/{tenant.id}"):
            default_storage.delete(name)


def _lock(tenant: Tenant) -> None:
    found = first_or_404(
        Tenant.objects.select_for_update(no_key=True).filter(id=tenant.id), "The tenant has been deleted."
    )
    if found.restoring is not None:
        raise Conflict("The tenant is being restored from a backup. Try again afterwards.", "tenant_restoring")
