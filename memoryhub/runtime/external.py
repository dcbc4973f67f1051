"""Checks that the PostgreSQL named by DATABASE_URL is one that memoryhub can use safely."""

import os
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from memoryhub.database.pooling import SHARED_SESSIONS, ends_with_its_session, is_direct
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
        if value_of(connection, "SHOW server_encoding") != "UTF8":
            raise StartupError("The database is not in UTF-8: create it with `CREATE DATABASE ... ENCODING 'UTF8'`.")
        if not (is_direct(connection) or ends_with_its_session(connection)):
            raise StartupError(SHARED_SESSIONS)


def check_pgvector(url: str) -> str:
    """The version of pgvector that the database has, or can enable."""
    query = """
        SELECT coalesce(installed_version, default_version), extnamespace::regnamespace::text
        FROM pg_available_extensions LEFT JOIN pg_extension ON extname = name WHERE name = 'vector'
    """
    with connect(url) as connection:
        found = connection.execute(query).fetchone()
    if found is None:
        raise StartupError(
            "The database server has no pgvector extension: install it there, "
            "or unset DATABASE_URL to use the embedded database."
        )
    version, schema = found
    if tuple(int(part) for part in version.split(".")[:2]) < OLDEST_PGVECTOR:
        raise StartupError("pgvector is too old: install 0.7 or newer, and run `ALTER EXTENSION vector UPDATE`.")
    if schema not in (None, "public"):
        raise StartupError("pgvector is not in the public schema: run `ALTER EXTENSION vector SET SCHEMA public`.")
    return version


def enable_pgvector(url: str) -> None:
    with connect(url) as connection:
        try:
            connection.execute("CREATE EXTENSION IF NOT EXISTS vector SCHEMA public")
        except psycopg.errors.InsufficientPrivilege:
            raise StartupError(
                "This role may not enable pgvector: have a superuser run `CREATE EXTENSION vector` in the database."
            ) from None


def value_of(connection: psycopg.Connection, query: str) -> Any:
    return connection.execute(query).fetchall()[0][0]
