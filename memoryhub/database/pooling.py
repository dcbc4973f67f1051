"""Tells whether a connection has a PostgreSQL session to itself.

A tenant is chosen by the session's search path, so a pooler that lends one session to several clients would mix
tenants' data. Watching which sessions answer can't rule that out, since a pooler may hand out the same one for a long
time. This asks for proof instead: only a client that is tied to a session hears of it when that session ends.
"""

import selectors
import time

import psycopg

IDLE_SECONDS = 0.2
LATEST_NOTICE_SECONDS = 3
SHARED_SESSIONS = (
    "DATABASE_URL leads to a pooler in transaction or statement mode, which would mix tenants' data: "
    "use session mode, or connect to PostgreSQL directly."
)


def session_id(connection: psycopg.Connection) -> int:
    return connection.execute("SELECT pg_backend_pid()").fetchall()[0][0]


def is_direct(connection: psycopg.Connection) -> bool:
    """A pooler greets its clients with process ids of its own making, so that it can route their cancellations."""
    return session_id(connection) == connection.info.backend_pid


def ends_with_its_session(connection: psycopg.Connection) -> bool:
    """Have the session end itself once it is idle, and listen. This uses the connection up, and closes it."""
    with connection, selectors.DefaultSelector() as selector:
        # A pooler that lags can read the answer and the session's last words at once, and pass both to any client.
        # So the end counts only if it comes well after the answer.
        connection.execute(f"SET idle_session_timeout = {round(IDLE_SECONDS * 1000)}")
        answered = time.monotonic()
        selector.register(connection.fileno(), selectors.EVENT_READ)
        heard = bool(selector.select(LATEST_NOTICE_SECONDS))
        return heard and time.monotonic() - answered > IDLE_SECONDS / 10
