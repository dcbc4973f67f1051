"""SQL that Django's cursor can't run well: statements worth preparing, and the index's megabytes of packed values."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from django.db import Error, connection


def run_sql(
    statement: str, values: Sequence[Any] | Mapping[str, Any] | None = None, *, prepare: bool = False
) -> list[Any]:
    """Run a statement on Django's connection, in its transaction and the tenant's schema, and return the rows.

    `prepare` keeps the plan, for a statement that takes longer to plan than to run. Its text must hold no values.
    """
    # Opening Django's own cursor is what checks the connection, makes one, and sets the search path.
    with connection.cursor(), connection.wrap_database_errors, psycopg.Cursor(raw := connection.connection) as cursor:
        # Django turns preparing off, which also keeps the driver from holding on to statements that have text in them.
        with connection.guarded():  # type: ignore[attr-defined]
            raw.prepare_threshold = 0 if prepare else None
            try:
                cursor.execute(statement, values, binary=True)
            finally:
                raw.prepare_threshold = None
        return cursor.fetchall() if cursor.pgresult and cursor.pgresult.nfields else []


@contextmanager
def index_plans() -> Iterator[None]:
    """For lookups in the index. The planner has no statistics on terms, which are personal, and might scan them all."""
    with connection.cursor() as cursor:
        cursor.execute("SET enable_seqscan = off; SET jit = off; SET plan_cache_mode = force_generic_plan")
    try:
        yield
    finally:
        # This fails only if the connection or its transaction is lost, and the settings with it.
        with suppress(Error), connection.cursor() as cursor:
            cursor.execute("RESET enable_seqscan; RESET jit; RESET plan_cache_mode")


def id_array(ids: Iterable[Any]) -> str:
    """Integers or UUIDs as an array literal, which is several times quicker to send than a list."""
    return "{" + ",".join(map(str, ids)) + "}"
