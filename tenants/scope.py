"""The only way into a tenant's schema. A scope belongs to one thread; evaluate querysets inside it."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection
from django.utils import timezone
from django_tenants.utils import get_public_schema_name, schema_context, tenant_context

from tenants.models import Tenant


@contextmanager
def tenant_scope(tenant: Tenant) -> Iterator[None]:
    """Enter the tenant's schema and time zone."""
    with tenant_context(tenant), timezone.override(tenant.zone):
        _trust_search_path(tenant.schema_name)
        yield


@contextmanager
def public_scope() -> Iterator[None]:
    """Enter the public schema, whose audit chain is the platform's."""
    with schema_context(get_public_schema_name()):
        yield


def _trust_search_path(schema: str) -> None:
    """Saves the trip that would set the path to what it is. From version 18, the server reports it with each change."""
    raw, wanted = connection.connection, [schema, get_public_schema_name()]
    if raw is None or raw.closed or connection.in_atomic_block:
        return
    if raw.pgconn.parameter_status(b"search_path") == ", ".join(wanted).encode():
        connection.search_path_set_schemas = wanted  # type: ignore[attr-defined]


def reset_scope() -> None:
    connection.set_schema_to_public()  # type: ignore[attr-defined]


def current_tenant() -> Tenant:
    tenant = connection.tenant  # type: ignore[attr-defined]
    if not isinstance(tenant, Tenant):
        raise RuntimeError("No tenant is in scope.")
    return tenant
