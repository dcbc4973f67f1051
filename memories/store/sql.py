"""Plain SQL with binary values, for the index's hot paths, where the ORM and hex-encoded bytes cost too much."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

import psycopg
from django.db import Error, connection
from psycopg.adapt import Dumper
from psycopg.pq import Format

from tenants.prepared import Values, run_prepared
from tenants.scope import path_is_set

_PLANNING = {"enable_seqscan": "off", "jit": "off", "plan_cache_mode": "force_generic_plan"}
_planning: ContextVar[bool] = ContextVar("planning", default=False)
_thread = threading.local()


class Encoded(bytes):
    """A value already in its type's binary form. It is sent with no type, and takes the one that it is cast to."""


class _EncodedDumper(Dumper):
    format = Format.BINARY

    def dump(self, obj: Encoded) -> bytes:
        return bytes(obj)


def run_sql(statement: str, values: Values = (), *, prepare: bool = False) -> list[Any]:
    """Run a statement on Django's connection, in its transaction and the tenant's schema, and return the rows.

    With `prepare`, inside `index_plans`, the server keeps its plan. The text must then hold no values.
    """
    if _planning.get():
        return run_prepared(statement, values, binary=True) if prepare else _run(statement, values)
    _enter_schema()
    return _run(statement, values)


@contextmanager
def index_plans() -> Iterator[None]:
    """For a run of lookups in one tenant. Planning them costs more than running them, so their plans are kept.

    A kept plan must suit a table of any size, whatever the statistics said when it was made. So it uses indexes.
    """
    if _planning.get():
        yield
        return
    _enter_schema()
    if getattr(_thread, "planned", None) is not connection.connection:
        _configure(f"SET {name} = {value}" for name, value in _PLANNING.items())
    # A transaction that is rolled back takes its settings with it.
    kept = hasattr(_thread, "planned") and not connection.in_atomic_block
    if hasattr(_thread, "planned"):
        _thread.planned = connection.connection if kept else None
    token = _planning.set(True)
    try:
        yield
    finally:
        _planning.reset(token)
        if not kept:
            # This fails only if the connection or its transaction is lost, and the settings with it.
            with suppress(Error):
                _configure(f"RESET {name}" for name in _PLANNING)


def keep_index_plans() -> None:
    """For a thread that only recalls: its connection keeps the settings of `index_plans`, which saves two trips."""
    _thread.planned = None


def id_array(ids: Iterable[Any]) -> str:
    """Integers or UUIDs as an array literal, which is several times quicker to send than a list."""
    return "{" + ",".join(map(str, ids)) + "}"


def _configure(statements: Iterable[str]) -> None:
    with connection.cursor() as cursor:
        cursor.execute("; ".join(statements))


def _enter_schema() -> None:
    """Opening Django's own cursor is what checks the connection, makes one, and sets the search path."""
    if not (connection.health_check_done and path_is_set()):
        connection.cursor().close()
    raw = connection.connection
    if getattr(_thread, "adapted", None) is not raw:
        raw.adapters.register_dumper(Encoded, _EncodedDumper)
        _thread.adapted = raw


def _run(statement: str, values: Values) -> list[Any]:
    with connection.wrap_database_errors, psycopg.Cursor(connection.connection) as cursor:
        cursor.execute(statement, values, binary=True, prepare=False)
        return cursor.fetchall() if cursor.pgresult and cursor.pgresult.nfields else []
