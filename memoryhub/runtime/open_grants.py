"""Takes memoryhub's tables away from the roles through which a hosted database serves the web.

Supabase grants every new table in the public schema to the roles of its REST API, as some other hosts do.
Other programs' tables in that schema keep their grants.
"""

from django.apps import apps
from psycopg import errors, sql

from memoryhub.runtime.errors import StartupError
from memoryhub.runtime.external import connect

WEB_ROLES = ["anon", "anonymous", "authenticated", "service_role", "web_anon"]

REVOKE = """
DO $$
DECLARE item record;
BEGIN
    -- Two nodes that changed one table's grants at once would fail.
    PERFORM pg_advisory_xact_lock(hashtextextended('memoryhub.grants', 0));
    FOR item IN
        WITH tables AS (
            SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
            WHERE n.nspname = 'public' AND c.relname = ANY({tables}) OR n.nspname ~ '^tenant_[0-9a-f]{{32}}$'
        ), with_sequences AS (
            SELECT oid FROM tables
            UNION SELECT objid FROM pg_depend
            WHERE classid = 'pg_class'::regclass AND refclassid = classid AND refobjid IN (SELECT oid FROM tables)
        )
        SELECT DISTINCT c.oid::regclass AS name, c.relowner, coalesce(quote_ident(r.rolname), 'PUBLIC') AS grantee
        FROM pg_class c JOIN with_sequences USING (oid), aclexplode(c.relacl) given
        LEFT JOIN pg_roles r ON r.oid = given.grantee
        WHERE given.grantee = 0 OR r.rolname = ANY({roles}) AND r.rolname <> current_user AND r.oid <> c.relowner
    LOOP
        IF NOT pg_has_role(item.relowner, 'USAGE') THEN  -- REVOKE itself would only warn
            RAISE insufficient_privilege USING MESSAGE = format('%s is open to %s', item.name, item.grantee);
        END IF;
        EXECUTE format('REVOKE ALL ON %s FROM %s CASCADE', item.name, item.grantee);
    END LOOP;
END $$;
"""


def revocation() -> str:
    """The statement, which a restore runs before it commits."""
    tables = [model._meta.db_table for model in apps.get_models(include_auto_created=True)]
    tables += ["django_migrations", "memoryhub_restore", "memoryhub_cache"]
    return sql.SQL(REVOKE).format(tables=tables, roles=WEB_ROLES).as_string()


def revoke_open_grants(url: str) -> None:
    with connect(url) as connection:
        try:
            connection.execute(revocation())
        except errors.InsufficientPrivilege as error:
            raise StartupError(
                f"The table {error.diag.message_primary}, and this role may not change that: "
                "run `memoryhub upgrade` as its owner."
            ) from None
