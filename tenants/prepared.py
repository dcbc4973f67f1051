"""Runs the statements that nearly every request makes, keeping what the server and the driver work out for each."""

import re
import threading
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import psycopg
from django.db import connection
from psycopg.types.json import set_json_loads
from pydantic_core import from_json

Values = Sequence[Any] | Mapping[str, Any]

_INDENT = re.compile(r"\n +")
_read_json = partial(from_json, cache_strings=False)  # that cache would outlive an erasure
_thread = threading.local()


def run_prepared(statement: str, values: Values, *, binary: bool) -> list[Any]:
    """The rows, on Django's open connection as it stands. The text is kept, so it must hold no values."""
    raw = connection.connection
    text, cursor = _kept(raw, statement, binary)
    # Django turns preparing off, which also keeps the driver from holding on to statements that have text in them.
    usual, raw.prepare_threshold = raw.prepare_threshold, 0
    try:
        with connection.wrap_database_errors:
            return cursor.execute(text, values, binary=binary).fetchall()
    finally:
        raw.prepare_threshold = usual
        # The cursor outlives the request. What was asked and what was found must not.
        cursor._query = None
        if cursor.pgresult:
            cursor.pgresult.clear()


def _kept(raw: psycopg.Connection[Any], statement: str, binary: bool) -> tuple[str, psycopg.Cursor[Any]]:
    """A cursor that is given the very same text again reuses its converters."""
    if getattr(_thread, "connection", None) is not raw:
        _thread.connection, _thread.cursors = raw, {}
    if statement not in _thread.cursors:
        cursor = psycopg.Cursor(raw)
        if binary:  # in text form, JSON is left for Django's fields to read
            set_json_loads(_read_json, cursor)
        # The driver parses a text of over 4,096 bytes anew each time.
        _thread.cursors[statement] = _INDENT.sub("\n", statement), cursor
    return _thread.cursors[statement]
