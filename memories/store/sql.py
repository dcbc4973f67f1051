"""Plain SQL with binary values, for the index's hot paths, where the ORM and hex-encoded bytes cost too much."""

from collections.abc import Mapping, Sequence
from typing import Any

import psycopg
from django.db import connection


def run_sql(statement: str, values: Sequence[Any] | Mapping[str, Any] = ()) -> list[Any]:
    """Run a statement on Django's connection, in its transaction and the tenant's schema, and return the rows."""
    # Opening Django's own cursor is what connects and sets the search path.
    with connection.cursor(), connection.wrap_database_errors, psycopg.Cursor(connection.connection) as cursor:
        cursor.execute(statement, values, binary=True)
        return cursor.fetchall() if cursor.pgresult and cursor.pgresult.nfields else []


def id_array(ids: Any) -> str:
    """Integers as an array literal, which is several times quicker to send than a list."""
    return "{" + ",".join(map(str, ids)) + "}"
