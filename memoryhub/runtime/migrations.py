"""Brings every schema up to date. Nodes that start together take turns, and an interrupted run goes on where it was."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

import psycopg
from django.core.management import call_command
from django.db import DatabaseError
from django.db.migrations.exceptions import MigrationSchemaMissing
from django.db.migrations.loader import MigrationLoader
from psycopg import sql

from memoryhub.backup.archive import Archive
from memoryhub.backup.one_tenant import load_tenant, reopen
from memoryhub.backup.restore import finish_restore, restore_pending
from memoryhub.runtime.errors import StartupError
from memoryhub.runtime.external import check_pgvector, check_server, connect, enable_pgvector, value_of
from memoryhub.runtime.open_grants import revoke_open_grants
from memoryhub.runtime.postgres import database_url, is_embedded
from tenants.models import Tenant
from tenants.schemas import install_functions

PUBLIC = "public"
SETUP_LOCK = "hashtextextended('memoryhub.setup', 0)"


@contextmanager
def setup_lock() -> Iterator[None]:
    """Let one node at a time set things up. Migrations close Django's connection, so the lock has its own."""
    with connect(database_url()) as connection:
        if not value_of(connection, f"SELECT pg_try_advisory_lock({SETUP_LOCK})"):
            print("Waiting for another process to finish setting up the database...", file=sys.stderr)
            connection.execute(f"SELECT pg_advisory_lock({SETUP_LOCK})")
        yield


def prepare_database() -> None:
    """What must be done before anything is served: the migrations, and the rest of a restore that was cut short."""
    migrate()
    if restore_pending():
        with setup_lock():
            finish_restore()
    for tenant in Tenant.objects.filter(restoring__isnull=False):
        with setup_lock():
            _finish_tenant(tenant)


def restore_tenant(archive: Archive, passphrase: str | None, tenant: Tenant, *, force: bool = False) -> int:
    """Put one tenant's data back as the backup has it, and count the ledger's entries that were replayed."""
    with setup_lock():
        try:
            load_tenant(archive, passphrase, tenant, force=force)
        finally:
            replayed = _finish_tenant(tenant)
    return replayed


def _finish_tenant(tenant: Tenant) -> int:
    if Tenant.objects.filter(id=tenant.id, restoring__has_key="note") and tenant.schema_name in schemas_behind():
        _migrate_schema(tenant.schema_name)
    return reopen(tenant)


def migrate() -> None:
    """Check the database, migrate the schemas that are behind, and see that no hosted REST API can read them."""
    if not is_embedded():
        check_server(database_url())
        check_pgvector(database_url())
    try:
        if schemas_behind():
            _catch_up()
        install_functions()
    finally:
        if not is_embedded():
            revoke_open_grants(database_url())


def _catch_up() -> None:
    with setup_lock():
        if schemas_behind() == [PUBLIC]:
            enable_pgvector(database_url())
            print("Migrating the database...", file=sys.stderr)
            _migrate_schema(PUBLIC)
        behind = schemas_behind()
        slugs = dict(Tenant.objects.values_list("schema_name", "slug"))
        for number, schema in enumerate(behind, 1):
            print(f"Migrating tenant {number} of {len(behind)}: {slugs[schema]}", file=sys.stderr)
            _migrate_schema(schema)


def schemas_behind() -> list[str]:
    """The public schema if it lacks a migration; otherwise the tenants' schemas that do."""
    wanted = set(MigrationLoader(None).graph.nodes)
    with connect(database_url()) as connection:
        if wanted - _applied(connection, PUBLIC):
            return [PUBLIC]
        schemas = Tenant.objects.values_list("schema_name", flat=True)
        return [schema for schema in schemas if wanted - _applied(connection, schema)]


def _applied(connection: psycopg.Connection, schema: str) -> set[tuple[str, str]]:
    query = sql.SQL("SELECT app, name FROM {}").format(sql.Identifier(schema, "django_migrations"))
    try:
        return set(connection.execute(query))
    except psycopg.errors.UndefinedTable:
        return set()
    except psycopg.errors.InsufficientPrivilege:
        raise StartupError("This role may not read the tables: run `memoryhub grant ROLE` as their owner.") from None


def _migrate_schema(schema: str) -> None:
    try:
        with redirect_stdout(sys.stderr):
            call_command("migrate_schemas", schema_name=schema, interactive=False, verbosity=0)
    except (DatabaseError, MigrationSchemaMissing) as error:
        if not isinstance(error, MigrationSchemaMissing) and getattr(error.__cause__, "sqlstate", "") != "42501":
            raise
        raise StartupError(
            "The database needs migrating and this role may not change it: run `memoryhub upgrade` as its owner."
        ) from error
