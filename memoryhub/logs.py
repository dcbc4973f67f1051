"""Structured log lines that can't hold a user's text."""

import json
import logging
import os
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

import psycopg

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

OUR_PACKAGES = ("memoryhub", "memories", "tenants", "audit")
QUIET_SECONDS = 10


class JsonFormatter(logging.Formatter):
    """One JSON object a line. A caller adds values with `extra={"fields": {...}}`."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "role": os.environ.get("MEMORYHUB_ROLE"),
            "pid": record.process,
            "request_id": request_id.get(),
            "message": _message(record),
            **getattr(record, "fields", {}),
            "exception": _exception(record),
        }
        return json.dumps({name: value for name, value in line.items() if value is not None}, default=str)


class TextFormatter(logging.Formatter):
    """The same for a person at a terminal."""

    def format(self, record: logging.LogRecord) -> str:
        request = f" [{request_id.get()}]" if request_id.get() else ""
        line = f"{self.formatTime(record, '%H:%M:%S')} {record.levelname.lower()}{request} {_message(record)}"
        return "\n".join(filter(None, [line, _exception(record)]))


class Unrepeated(logging.Filter):
    """Lets each kind of message through once in a while, so that an outage does not flood the terminal."""

    def __init__(self) -> None:
        super().__init__()
        self._shown: dict[tuple[str, int], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        place = (record.pathname, record.lineno)
        if record.created - self._shown.get(place, 0) < QUIET_SECONDS:
            return False
        self._shown[place] = record.created
        return True


def _message(record: logging.LogRecord) -> str:
    """Libraries put paths, addresses and input in a message's arguments, so of theirs only the template is kept."""
    if record.name.partition(".")[0] in OUR_PACKAGES:
        return record.getMessage()
    return record.msg.strip().partition("\n")[0] if isinstance(record.msg, str) else type(record.msg).__qualname__


def _exception(record: logging.LogRecord) -> str | None:
    """Where it was raised, and its type and its cause's, but not its message, which may quote input."""
    error: Any = record.exc_info[1] if record.exc_info else None
    if error is None:
        return None
    cause = f" from {type(error.__cause__).__qualname__}" if error.__cause__ else ""
    # A lost connection surfaces anywhere, so its stack says nothing.
    frames = [] if _is_outage(error) else traceback.format_tb(error.__traceback__)
    return f"{''.join(frames)}{type(error).__qualname__}{cause}"


def _is_outage(error: BaseException) -> bool:
    cause = error.__cause__ or error
    # Class 57P is the server shutting down or starting up; a connection that failed has no code.
    return isinstance(cause, psycopg.OperationalError) and (cause.sqlstate or "57P").startswith("57P")
