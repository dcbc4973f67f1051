"""Tells whether a connection has a PostgreSQL session to itself.

A tenant is chosen by the session's search path, so a pooler that lends one session to several clients would mix
tenants' data. Watching which sessions answer can't rule that out, since a pooler may hand out the same one for a long
time. This asks for proof instead: only a client that is tied to a session hears of it when that session ends.
A pooler's mode can be changed after that proof, so each transaction behind one also opens with a guard.
"""

import selectors
import time
from functools import lru_cache

import psycopg
from psycopg import sql

IDLE_SECONDS = 0.2
LATEST_NOTICE_SECONDS = 3
SHARED_SESSIONS = (
    "DATABASE_URL leads to a pooler in transaction or statement mode, which would mix tenants' data: "
    "use session mode, or connect to PostgreSQL directly."
)
LOST_SESSION = "08006"  # connection_failure
_GUARD = """DO $$ BEGIN
    IF pg_backend_pid() <> {session} THEN RAISE SQLSTATE {code} USING MESSAGE = {message}; END IF;
    SET LOCAL search_path = {schemas};
END $$"""


@lru_cache(maxsize=1024)
def guard(session: int, *schemas: str) -> str:
    """Fails in any other session. It sets the search path too, since another client may have had this one."""
    path = sql.SQL(", ").join(map(sql.Identifier, schemas))
    return sql.SQL(_GUARD).format(session=session, code=LOST_SESSION, message=SHARED_SESSIONS, schemas=path).as_string()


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
