"""Plain SQL with binary values, for the index's hot paths, where the ORM and hex-encoded bytes cost too much."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

import psycopg
from django.db import Error, connection
from psycopg.adapt import Dumper
from psycopg.pq import Format

Values = Sequence[Any] | Mapping[str, Any]

_PLANNING = {"enable_seqscan": "off", "jit": "off", "plan_cache_mode": "force_generic_plan"}
_cursor: ContextVar[psycopg.Cursor[Any] | None] = ContextVar("cursor", default=None)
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
    if cursor := _cursor.get():
        return _run(cursor, statement, values, prepare)
    # Opening Django's own cursor is what connects and sets the search path.
    with connection.cursor(), _new_cursor() as cursor:
        return _run(cursor, statement, values, False)


@contextmanager
def index_plans() -> Iterator[None]:
    """For a run of lookups in one tenant. Planning them costs more than running them, so their plans are kept.

    A kept plan must suit a table of any size, whatever the statistics said when it was made. So it uses indexes.
    """
    if _cursor.get():
        yield
        return
    with connection.cursor() as settings, _new_cursor() as cursor:
        if getattr(_thread, "planned", None) is not connection.connection:
            settings.execute("; ".join(f"SET {name} = {value}" for name, value in _PLANNING.items()))
        # A transaction that is rolled back takes its settings with it.
        kept = hasattr(_thread, "planned") and not connection.in_atomic_block
        if hasattr(_thread, "planned"):
            _thread.planned = connection.connection if kept else None
        token = _cursor.set(cursor)
        try:
            yield
        finally:
            _cursor.reset(token)
            # This fails only if the connection or its transaction is lost, and the settings with it.
            with suppress(Error):
                if not kept:
                    settings.execute("; ".join(f"RESET {name}" for name in _PLANNING))


def keep_index_plans() -> None:
    """For a thread that only recalls: its connection keeps the settings of `index_plans`, which saves two trips."""
    _thread.planned = None


def id_array(ids: Iterable[Any]) -> str:
    """Integers or UUIDs as an array literal, which is several times quicker to send than a list."""
    return "{" + ",".join(map(str, ids)) + "}"


def _new_cursor() -> psycopg.Cursor[Any]:
    raw = connection.connection
    if getattr(_thread, "adapted", None) is not raw:
        raw.adapters.register_dumper(Encoded, _EncodedDumper)
        _thread.adapted = raw
    return psycopg.Cursor(raw)


def _run(cursor: psycopg.Cursor[Any], statement: str, values: Values, prepare: bool) -> list[Any]:
    # Django turns preparing off, which also keeps the driver from holding on to statements that have text in them.
    usual = cursor.connection.prepare_threshold
    cursor.connection.prepare_threshold = 0 if prepare else None
    try:
        with connection.wrap_database_errors:
            cursor.execute(statement, values, binary=True)
            return cursor.fetchall() if cursor.pgresult and cursor.pgresult.nfields else []
    finally:
        cursor.connection.prepare_threshold = usual
