"""The only way into a tenant's schema. A scope belongs to one thread; evaluate querysets inside it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.utils import timezone
from django_tenants.utils import get_public_schema_name, schema_context, tenant_context

from tenants.models import Tenant


@contextmanager
def tenant_scope(tenant: Tenant) -> Iterator[None]:
    """Enter the tenant's schema and time zone."""
    with tenant_context(tenant), timezone.override(tenant.zone):
        if path_is_set():  # saves the trip that would set it to what it is
            _wrapper().search_path_set_schemas = [tenant.schema_name, get_public_schema_name()]
        yield


@contextmanager
def public_scope() -> Iterator[None]:
    """Enter the public schema, whose audit chain is the platform's."""
    with schema_context(get_public_schema_name()):
        yield


def path_is_set() -> bool:
    """Whether the server says that its search path is this scope's. From version 18, it reports each change."""
    own = _wrapper()
    if own.connection is None or own.connection.closed or own.in_atomic_block:
        return False
    wanted = f"{own.schema_name}, {get_public_schema_name()}"
    return own.connection.pgconn.parameter_status(b"search_path") == wanted.encode()


def _wrapper() -> Any:
    """What `connection` stands for. Each use of that looks it up again."""
    return connections[DEFAULT_DB_ALIAS]


def reset_scope() -> None:
    connection.set_schema_to_public()  # type: ignore[attr-defined]


def current_tenant() -> Tenant:
    tenant = connection.tenant  # type: ignore[attr-defined]
    if not isinstance(tenant, Tenant):
        raise RuntimeError("No tenant is in scope.")
    return tenant
