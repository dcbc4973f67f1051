"""What a purge can and can't reach on this database server, with this role's rights."""

from collections.abc import Sequence
from typing import Any

from django.db import connection

FIRST_SERVER_WITH_MAINTAIN = 170_000

_TABLES = """
    SELECT format('%%I.%%I', schemaname, tablename) FROM pg_tables
    WHERE schemaname = %s AND tablename NOT IN ('audit_event', 'audit_head', 'django_migrations') ORDER BY 1
"""
_OWNED = """
    pg_has_role(relowner, 'USAGE')
    OR pg_has_role((SELECT datdba FROM pg_database WHERE datname = current_database()), 'USAGE')
"""
_MAY_SWITCH_WAL = """
    SELECT has_function_privilege('pg_switch_wal()', 'EXECUTE') AND (
        current_setting('is_superuser')::boolean
        OR EXISTS (SELECT FROM pg_roles WHERE rolname = 'pg_checkpoint' AND pg_has_role(oid, 'USAGE'))
    )
"""
_WAL_KEPT_BY = {
    "wal_recycle": "The server recycles WAL files, which keep erased text until it is overwritten (wal_recycle).",
    "archive_mode": "The server archives its WAL, and the archive keeps erased text (archive_mode).",
    "wal_keep_size": "The server keeps old WAL files, which hold erased text (wal_keep_size).",
}


def query(statement: str, parameters: Sequence[Any] | None = None) -> list[Any]:
    """The first column of the result."""
    with connection.cursor() as cursor:
        cursor.execute(statement, parameters)
        return [row[0] for row in cursor.fetchall()] if cursor.description else []


def tables_of(schema: str) -> list[str]:
    """Those that can hold erased text."""
    return query(_TABLES, [schema])


def may_rewrite(schema: str) -> bool:
    """PostgreSQL skips a table that the role may not vacuum with only a warning, so ask first."""
    maintains = int(query("SHOW server_version_num")[0]) >= FIRST_SERVER_WITH_MAINTAIN
    allowed = _OWNED + (" OR has_table_privilege(oid, 'MAINTAIN')" if maintains else "")
    statement = f"SELECT bool_and({allowed}) FROM pg_class WHERE oid = ANY(%s::regclass[])"
    return query(statement, [tables_of(schema)])[0] is not False


def may_switch_wal() -> bool:
    return query(_MAY_SWITCH_WAL)[0]


def wal_obstacles() -> list[str]:
    """Each reason why erased text would stay in the write-ahead log after a purge."""
    causes = [cause for setting, cause in _WAL_KEPT_BY.items() if query(f"SHOW {setting}")[0] not in ("off", "0")]
    if not may_switch_wal():
        causes.append("This role may not switch the WAL, so erased text stays there until it is overwritten.")
    if query("SELECT count(*) FROM pg_replication_slots")[0]:
        causes.append("Replicas and replication slots keep their own copies of the WAL.")
    return causes
