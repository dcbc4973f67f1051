"""The only way into a tenant's schema. A scope belongs to one thread; evaluate querysets inside it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TypeVar

from django.db import connection
from django.utils import timezone
from django_tenants.utils import get_public_schema_name, schema_context, tenant_context

from tenants.models import Tenant

T = TypeVar("T")


@contextmanager
def tenant_scope(tenant: Tenant) -> Iterator[None]:
    """Enter the tenant's schema and time zone."""
    with tenant_context(tenant), timezone.override(tenant.zone):
        yield


def public_scope() -> AbstractContextManager[None]:
    """Enter the public schema, whose audit chain is the platform's."""
    return schema_context(get_public_schema_name())


def for_each_tenant(work: Callable[[], T], tenants: Iterable[Tenant] | None = None) -> dict[str, T]:
    """What `work` returns in the scope of each of these tenants, or of all, by slug."""
    results = {}
    for tenant in Tenant.objects.all() if tenants is None else tenants:
        with tenant_scope(tenant):
            results[tenant.slug] = work()
    return results


def reset_scope() -> None:
    connection.set_schema_to_public()  # type: ignore[attr-defined]


def current_tenant() -> Tenant:
    tenant = connection.tenant  # type: ignore[attr-defined]
    if not isinstance(tenant, Tenant):
        raise RuntimeError("No tenant is in scope.")
    return tenant
