"""Builds and drops tenants' schemas, through database functions that run with the rights of the tables' owner.

Django takes seconds to work out what the migrations say, and PostgreSQL a fraction of that to carry it out. So the
migrations run once for each version, in a schema that is rolled back, and their statements become a function's body.
A serving role that owns nothing can call the functions, and still can't choose what they run.
"""

import hashlib
import re
import uuid
from collections.abc import Callable
from functools import cache
from typing import Any

from django.core.management import call_command
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from psycopg import sql

from tenants.errors import Conflict
from tenants.scope import public_scope

# They have a schema of their own, since a hosted REST API serves the public schema's functions, and backups hold them.
# pg_temp is named last, or a caller's temporary table could stand in for a real one.
FUNCTIONS = """
DROP SCHEMA IF EXISTS memoryhub_setup CASCADE;
CREATE SCHEMA memoryhub_setup;
COMMENT ON SCHEMA memoryhub_setup IS {version};

CREATE FUNCTION memoryhub_setup.statements() RETURNS text[] LANGUAGE sql RETURN {statements}::text[];

CREATE FUNCTION memoryhub_setup.schema_of(tenant uuid) RETURNS text LANGUAGE sql
RETURN 'tenant_' || replace(tenant::text, '-', '');

CREATE FUNCTION memoryhub_setup.was_deleted(tenant uuid) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    RETURN EXISTS (SELECT FROM public.audit_event WHERE action = 'tenant.deleted' AND object_id = tenant::text);
END $$;

CREATE FUNCTION memoryhub_setup.protect_log(tenant uuid) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    events regclass := memoryhub_setup.schema_of(tenant) || '.audit_event';
    holder regrole;
BEGIN
    FOR holder IN
        SELECT DISTINCT grantee FROM pg_class, aclexplode(relacl) WHERE oid = events AND grantee NOT IN (0, relowner)
    LOOP
        EXECUTE format('REVOKE UPDATE, DELETE ON %s FROM %s', events, holder);
    END LOOP;
END $$;

CREATE FUNCTION memoryhub_setup.build(tenant uuid) RETURNS void LANGUAGE plpgsql
SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE statement text;
BEGIN
    IF memoryhub_setup.was_deleted(tenant) THEN
        RAISE insufficient_privilege USING MESSAGE = 'A deleted tenant cannot start a new audit log.';
    END IF;
    EXECUTE format('CREATE SCHEMA %I', memoryhub_setup.schema_of(tenant));
    PERFORM set_config('search_path', memoryhub_setup.schema_of(tenant) || ', public, pg_temp', true);
    FOREACH statement IN ARRAY memoryhub_setup.statements() LOOP
        EXECUTE statement;
    END LOOP;
    PERFORM memoryhub_setup.protect_log(tenant);
END $$;

CREATE FUNCTION memoryhub_setup.remove(tenant uuid) RETURNS void LANGUAGE plpgsql
SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT memoryhub_setup.was_deleted(tenant) THEN
        RAISE insufficient_privilege USING MESSAGE = 'The deletion is not in the audit log.';
    END IF;
    EXECUTE format('DROP SCHEMA %I CASCADE', memoryhub_setup.schema_of(tenant));
END $$;
"""
_USABLE_VERSION = """
    SELECT obj_description(oid, 'pg_namespace') FROM pg_namespace
    WHERE nspname = 'memoryhub_setup' AND has_schema_privilege(oid, 'USAGE')
"""
_CHANGES_NOTHING = re.compile(r"\s*(SELECT|SHOW|SAVEPOINT|RELEASE|SET (LOCAL )?search_path)\b", re.IGNORECASE)


def build_schema(tenant_id: uuid.UUID) -> None:
    _call("build", tenant_id)


def drop_schema(tenant_id: uuid.UUID) -> None:
    """The platform's chain must have the deletion already."""
    _call("remove", tenant_id)


def protect_log(tenant_id: uuid.UUID) -> None:
    """Take from every role but the owner the right to change the audit log, which new tables get by default."""
    _call("protect_log", tenant_id)


def install_functions() -> bool:
    """Make them for this version's migrations, if need be. False if this role may neither use nor make them."""
    if _value(_USABLE_VERSION) == _version():
        return True
    if not is_owner():
        return False
    with public_scope(), transaction.atomic():
        _value("SELECT pg_advisory_xact_lock(hashtextextended('memoryhub.schemas', 0))")
        if _value(_USABLE_VERSION) != _version():
            script = sql.SQL(FUNCTIONS).format(version=_version(), statements=_migration_statements())
            with connection.cursor() as cursor:
                cursor.execute(script.as_string())
    return True


def require_functions() -> None:
    if not install_functions():
        detail = "This database role can't make or drop tenants: run `memoryhub grant ROLE` as the database's owner."
        raise Conflict(detail, "not_database_owner")


def is_owner() -> bool:
    return _value("SELECT has_database_privilege(current_database(), 'CREATE')")


@cache
def _version() -> str:
    return hashlib.sha256(repr((FUNCTIONS, sorted(MigrationLoader(None).graph.nodes))).encode()).hexdigest()


def _migration_statements() -> list[str]:
    statements, schema = [], f"trial_{uuid.uuid4().hex}"

    def record(execute: Callable[..., Any], statement: str, parameters: Any, many: bool, context: Any) -> Any:
        if not _CHANGES_NOTHING.match(statement):
            for values in parameters if many else [parameters]:
                statements.append(statement if values is None else connection.ops.compose_sql(statement, values))  # type: ignore[attr-defined]
        return execute(statement, parameters, many, context)

    with transaction.atomic():
        with connection.cursor() as cursor:
            cursor.execute(f"CREATE SCHEMA {schema}")
        with connection.execute_wrapper(record):
            call_command("migrate_schemas", tenant=True, schema_name=schema, interactive=False, verbosity=0)
        transaction.set_rollback(True)
    return statements


def _call(function: str, tenant_id: uuid.UUID) -> None:
    require_functions()
    _value(f"SELECT memoryhub_setup.{function}(%s)", tenant_id)


def _value(query: str, *parameters: Any) -> Any:
    with connection.cursor() as cursor:
        cursor.execute(query, parameters)
        return (cursor.fetchone() or [None])[0]
