"""Opens only connections that have a session to themselves, and gives up on a server that has stopped answering."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any
from uuid import uuid4

import psycopg
from django.conf import settings
from django.db import Error
from django_tenants.postgresql_backend import base
from django_tenants.utils import get_public_schema_name

from memoryhub.database.pooling import (
    LOST_SESSION,
    SHARED_SESSIONS,
    ends_with_its_session,
    guard,
    is_direct,
    session_id,
)

CHECK_SECONDS = 3  # for a statement that costs the server nothing
PAUSE_SECONDS = 2  # between attempts to reach a server that did not answer
IDLE = psycopg.pq.TransactionStatus.IDLE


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
    is_pooled = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.execute_wrappers.append(self._execute_guarded)

    def get_new_connection(self, conn_params: dict[str, Any]) -> Connection:
        if time.monotonic() < DatabaseWrapper.paused_until:
            raise NoAnswer("The server could not be used a moment ago.")
        self.isolation_level = psycopg.IsolationLevel.READ_COMMITTED
        try:
            connection = _connect_alone(conn_params)
            with connection.checking():
                self.session_id = session_id(connection)
                self.is_pooled = self.session_id != connection.info.backend_pid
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

    def create_cursor(self, name: str | None = None) -> Any:
        """A named cursor outlives its transaction, and Django's names recur in other processes."""
        return super().create_cursor(name and f"cursor_{uuid4().hex}")

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """For statements on psycopg's own cursors. Whatever a pooler does, they run in this tenant's schema or fail."""
        if not (check := self._guard()):
            yield
            return
        with self._closing_if_shared(), self.connection.transaction() if self.connection.autocommit else nullcontext():
            self.connection.execute(check)
            yield

    def _execute_guarded(self, execute: Callable[..., Any], sql: Any, params: Any, many: bool, context: Any) -> Any:
        # VACUUM can't run in a transaction. It reads out nothing, and we give it a table's full name.
        if not (check := self._guard()) or str(sql).startswith("VACUUM"):
            return execute(sql, params, many, context)
        cursor = context["cursor"].cursor
        if many or isinstance(cursor, psycopg.ServerCursor) or not isinstance(sql, str):
            with self.wrap_database_errors, self.guarded():
                return execute(sql, params, many, context)
        # Statements that are sent together share a transaction, and cost no further round trip.
        with self._closing_if_shared():
            result = execute(f"{check}; {sql}", params, many, context)
        cursor.nextset()
        return result

    def _guard(self) -> str:
        """Empty where the session can't change: with no pooler, or once a transaction has begun."""
        if not self.is_pooled or self.connection is None or self.connection.info.transaction_status != IDLE:
            return ""
        schemas = [self.schema_name, *[get_public_schema_name()] * self.include_public_schema]
        return guard(self.session_id, *schemas)

    @contextmanager
    def _closing_if_shared(self) -> Iterator[None]:
        try:
            yield
        except (Error, psycopg.Error) as error:
            if getattr(error.__cause__ or error, "sqlstate", None) == LOST_SESSION:
                self.connection.close()
            raise


def _connect_alone(parameters: dict[str, Any]) -> Connection:
    """Checked for each connection, since a pooler can come back from a restart in another mode."""
    connection = Connection.connect(**parameters, autocommit=True)
    with connection.checking():
        if is_direct(connection):
            return connection
        if not ends_with_its_session(connection):
            raise SharedSessions(SHARED_SESSIONS)
    return Connection.connect(**parameters, autocommit=True)
