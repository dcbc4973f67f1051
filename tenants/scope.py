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
        yield


@contextmanager
def public_scope() -> Iterator[None]:
    """Enter the public schema, whose audit chain is the platform's."""
    with schema_context(get_public_schema_name()):
        yield


def reset_scope() -> None:
    connection.set_schema_to_public()  # type: ignore[attr-defined]


def current_tenant() -> Tenant:
    tenant = connection.tenant  # type: ignore[attr-defined]
    if not isinstance(tenant, Tenant):
        raise RuntimeError("No tenant is in scope.")
    return tenant
