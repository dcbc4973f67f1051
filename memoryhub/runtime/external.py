"""Checks that the PostgreSQL named by DATABASE_URL is one that memoryhub can use safely."""

import os
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from memoryhub.runtime.errors import StartupError

CONNECT_SECONDS = 5
OLDEST_SERVER = 14
OLDEST_PGVECTOR = (0, 7)  # the first with halfvec


def url_parts(url: str) -> dict[str, Any]:
    try:
        return conninfo_to_dict(url)
    except psycopg.ProgrammingError:
        # libpq's own message would repeat the URL with its password.
        raise StartupError("DATABASE_URL cannot be read: write it as postgresql://USER:PASSWORD@HOST/NAME.") from None


def connect(url: str) -> psycopg.Connection:
    try:
        return psycopg.connect(
            url, autocommit=True, connect_timeout=CONNECT_SECONDS, prepare_threshold=None, client_encoding="UTF8"
        )
    except psycopg.OperationalError as error:
        raise unreachable(error) from None


def unreachable(error: Exception) -> StartupError:
    cause = " ".join(str(error).partition("\n")[0].removeprefix("connection failed: ").split())
    remedy = (
        "check that it is running and that DATABASE_URL is right" if os.environ.get("DATABASE_URL") else "try again"
    )
    return StartupError(f"Cannot reach the database ({cause}): {remedy}.")


def check_server(url: str) -> None:
    with connect(url) as connection:
        if connection.info.server_version < OLDEST_SERVER * 10_000:
            raise StartupError(f"The database is too old: upgrade it to PostgreSQL {OLDEST_SERVER} or newer.")
        if _value(connection, "SHOW server_encoding") != "UTF8":
            raise StartupError("The database is not in UTF-8: create it with `CREATE DATABASE ... ENCODING 'UTF8'`.")
        _refuse_shared_sessions(connection, url)
        _ensure_pgvector(connection)


def _refuse_shared_sessions(first: psycopg.Connection, url: str) -> None:
    """A tenant is a session's search path, so a pooler that shares sessions between clients would cross tenants."""
    ask = "SELECT pg_backend_pid()"
    own = _value(first, ask)
    with connect(url) as second, second.transaction():
        # Such a pooler lends the idle session to the second client, or else moves the first one on to another.
        if _value(second, ask) == own or any(_value(first, ask) != own for _ in range(5)):
            raise StartupError(
                "DATABASE_URL leads to a pooler in transaction mode, which would mix tenants' data: "
                "use session mode, or connect to PostgreSQL directly."
            )


def _ensure_pgvector(connection: psycopg.Connection) -> None:
    query = "SELECT installed_version, default_version FROM pg_available_extensions WHERE name = 'vector'"
    row = connection.execute(query).fetchone()
    if row is None:
        raise StartupError(
            "The database server has no pgvector extension: install it there, "
            "or unset DATABASE_URL to use the embedded database."
        )
    installed, available = row
    if tuple(int(part) for part in (installed or available).split(".")[:2]) < OLDEST_PGVECTOR:
        raise StartupError(
            "The database's pgvector is too old: install 0.7 or newer and `ALTER EXTENSION vector UPDATE`."
        )
    try:
        if not installed:
            connection.execute("CREATE EXTENSION IF NOT EXISTS vector SCHEMA public")
    except psycopg.errors.InsufficientPrivilege:
        raise StartupError(
            "This role may not enable pgvector: have a superuser run `CREATE EXTENSION vector` in the database."
        ) from None
    except (psycopg.errors.UniqueViolation, psycopg.errors.DuplicateObject):
        pass  # another node made it just now
    if (
        _value(connection, "SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'vector'")
        != "public"
    ):
        raise StartupError("pgvector is not in the public schema: run `ALTER EXTENSION vector SET SCHEMA public`.")


def _value(connection: psycopg.Connection, query: str) -> Any:
    return connection.execute(query).fetchall()[0][0]
