"""Takes memoryhub's tables away from the roles through which a hosted database serves the web.

Supabase grants every new table in the public schema to the roles of its REST API, as some other hosts do.
Other programs' tables in that schema keep their grants.
"""

from django.apps import apps
from django.conf import settings
from psycopg import sql

from memoryhub.runtime.errors import StartupError
from memoryhub.runtime.external import connect

WEB_ROLES = ["anon", "anonymous", "authenticated", "service_role", "web_anon"]

OPEN_GRANTS = r"""
    WITH tables AS (
        SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
        WHERE n.nspname = 'public' AND c.relname = ANY(%(tables)s) OR n.nspname ~ '^tenant_[0-9a-f]{32}$'
    ), ours AS (
        SELECT oid FROM tables
        UNION SELECT objid FROM pg_depend  -- their sequences
        WHERE classid = 'pg_class'::regclass AND refclassid = classid AND refobjid IN (SELECT oid FROM tables)
    )
    SELECT DISTINCT c.oid::regclass::text, coalesce(quote_ident(r.rolname), 'PUBLIC'), pg_has_role(c.relowner, 'USAGE')
    FROM pg_class c JOIN ours USING (oid), aclexplode(c.relacl) given LEFT JOIN pg_roles r ON r.oid = given.grantee
    WHERE given.grantee = 0 OR r.rolname = ANY(%(roles)s) AND r.rolname <> current_user AND r.oid <> c.relowner
"""


def revoke_open_grants(url: str) -> None:
    tables = [model._meta.db_table for model in apps.get_models(include_auto_created=True)]
    tables += ["django_migrations", "memoryhub_restore", str(settings.CACHES["default"]["LOCATION"])]
    with connect(url) as connection, connection.transaction():
        # Two nodes that change one table's grants at once would fail.
        connection.execute("SELECT pg_advisory_xact_lock(hashtextextended('memoryhub.grants', 0))")
        for table, role, owned in connection.execute(OPEN_GRANTS, {"tables": tables, "roles": WEB_ROLES}).fetchall():
            if not owned:
                raise StartupError(
                    f"The table {table} is open to the role {role}, and this role may not change that: "
                    "run `memoryhub upgrade` as its owner."
                )
            connection.execute(sql.SQL("REVOKE ALL ON {} FROM {} CASCADE").format(sql.SQL(table), sql.SQL(role)))
