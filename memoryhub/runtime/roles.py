"""Privileges for a database role that serves but owns nothing, and so cannot lift the audit log's protection."""

from psycopg import sql

from audit.models import Event
from memoryhub.runtime.errors import StartupError
from memoryhub.runtime.external import connect
from memoryhub.runtime.migrations import PUBLIC
from memoryhub.runtime.postgres import database_url
from tenants.models import Tenant

FIRST_SERVER_WITH_MAINTAIN = 170_000

FOR_LATER_SCHEMAS = (
    "ALTER DEFAULT PRIVILEGES GRANT USAGE ON SCHEMAS TO {role}",
    "ALTER DEFAULT PRIVILEGES GRANT {on_tables} ON TABLES TO {role}",
    "ALTER DEFAULT PRIVILEGES GRANT USAGE, SELECT ON SEQUENCES TO {role}",
)
FOR_EACH_SCHEMA = (
    "GRANT USAGE ON SCHEMA {schema} TO {role}",
    "GRANT {on_tables} ON ALL TABLES IN SCHEMA {schema} TO {role}",
    "GRANT USAGE, SELECT ON ALL SEQUENCES IN SCHEMA {schema} TO {role}",
    "REVOKE UPDATE, DELETE ON {schema}.{events} FROM {role}",
)


def grant_use(role: str) -> None:
    with connect(database_url()) as connection, connection.transaction():
        query = "SELECT pg_has_role(oid, current_user, 'MEMBER') FROM pg_roles WHERE rolname = %s"
        found = connection.execute(query, [role]).fetchone()
        if found is None:
            raise StartupError(f"There is no database role {role!r}: make it with `CREATE ROLE ... LOGIN` first.")
        if found[0]:
            raise StartupError(
                f"The role {role!r} has this one's powers: run this as the owner, and name a lesser role."
            )
        maintain = ", MAINTAIN" if connection.info.server_version >= FIRST_SERVER_WITH_MAINTAIN else ""
        names = {
            "role": sql.Identifier(role),
            "on_tables": sql.SQL(f"SELECT, INSERT, UPDATE, DELETE{maintain}"),
            "events": sql.Identifier(Event._meta.db_table),
        }
        for statement in FOR_LATER_SCHEMAS:
            connection.execute(sql.SQL(statement).format(**names))
        connection.execute(sql.SQL("GRANT USAGE ON SCHEMA memoryhub_setup TO {role}").format(**names))
        for schema in (PUBLIC, *Tenant.objects.values_list("schema_name", flat=True)):
            for statement in FOR_EACH_SCHEMA:
                connection.execute(sql.SQL(statement).format(schema=sql.Identifier(schema), **names))
