"""Opens only connections that have a session to themselves, and gives up on a server that has stopped answering."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
from django.conf import settings
from django_tenants.postgresql_backend import base

from memoryhub.database.pooling import SHARED_SESSIONS, ends_with_its_session, is_direct, session_id

CHECK_SECONDS = 3  # for a statement that costs the server nothing
PAUSE_SECONDS = 2  # between attempts to reach a server that did not answer


class NoAnswer(psycopg.OperationalError):
    pass


class SharedSessions(psycopg.OperationalError):
    pass


class Connection(psycopg.Connection[Any]):
    """A frozen server's kernel still acknowledges packets, so none of libpq's time-outs notices it."""

    answer_seconds: float | None = None

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        if timeout is not None or self.answer_seconds is None:
            return super().wait(gen, interval, timeout)
        try:
            return super().wait(gen, interval, self.answer_seconds)
        except psycopg.OperationalError:
            if self.info.transaction_status != psycopg.pq.TransactionStatus.ACTIVE:
                raise
            self.pgconn.finish()
            raise NoAnswer(f"The server did not answer in {self.answer_seconds:g} seconds.") from None

    @contextmanager
    def checking(self) -> Iterator[None]:
        usual, self.answer_seconds = self.answer_seconds, CHECK_SECONDS
        try:
            yield
        finally:
            self.answer_seconds = usual


class DatabaseWrapper(base.DatabaseWrapper):
    # Shared by the process's threads. Without it, every queued request would wait out a time-out of its own.
    paused_until = 0.0

    def get_new_connection(self, conn_params: dict[str, Any]) -> Connection:
        if time.monotonic() < DatabaseWrapper.paused_until:
            raise NoAnswer("The server could not be used a moment ago.")
        self.isolation_level = psycopg.IsolationLevel.READ_COMMITTED
        try:
            connection = _connect_alone(conn_params)
            with connection.checking():
                self.session_id = session_id(connection)
                if seconds := settings.DATABASE_STATEMENT_SECONDS:
                    # A server that is well gives up first. Otherwise abandoned statements would pile up on it.
                    connection.execute(f"SET statement_timeout = {round(seconds * 1000)}")
        except (psycopg.errors.ConnectionTimeout, NoAnswer, SharedSessions):
            DatabaseWrapper.paused_until = time.monotonic() + PAUSE_SECONDS
            raise
        connection.answer_seconds = seconds + 1 if seconds else None
        return connection

    def is_usable(self) -> bool:
        """Django asks before each request. Another session's answer means that the pooler's mode has been changed."""
        if self.connection is None:
            return False
        try:
            with self.connection.checking():
                return session_id(self.connection) == self.session_id
        except psycopg.Error:
            return False


def _connect_alone(parameters: dict[str, Any]) -> Connection:
    """Checked for each connection, since a pooler can come back from a restart in another mode."""
    connection = Connection.connect(**parameters, autocommit=True)
    with connection.checking():
        if is_direct(connection):
            return connection
        if not ends_with_its_session(connection):
            raise SharedSessions(SHARED_SESSIONS)
    return Connection.connect(**parameters, autocommit=True)
