"""A real PgBouncer on loopback, in front of the tests' database."""

import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psycopg
import pytest
from django.db import DatabaseError, OperationalError, connection, connections, transaction
from django.db.models.expressions import RawSQL

from benchmarks.installation import free_port, wait_until
from memories.privacy.rewriting import rewrite_table
from memoryhub.database import pooling
from memoryhub.database.base import DatabaseWrapper
from memoryhub.runtime.errors import StartupError
from memoryhub.runtime.external import check_server
from tenants.models import Tenant
from tenants.scope import tenant_scope
from tenants.sql import run_sql
from tests.fixtures.relay import relay_to_database

PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not (PGBOUNCER or os.environ.get("CI")), reason="PgBouncer is not installed."),
]


@pytest.fixture
def pooler(database, monkeypatch):
    """`pooler(**settings)` starts one with `idle` sessions in its pool, and gives its URL."""
    monkeypatch.setattr(pooling, "LATEST_NOTICE_SECONDS", 1)
    monkeypatch.setattr(DatabaseWrapper, "paused_until", 0)

    def answers(url):
        with suppress(psycopg.OperationalError), psycopg.connect(url):
            return True

    def start(idle=2, **settings):
        folder, port = Path(stack.enter_context(tempfile.TemporaryDirectory())), free_port()
        folder.chmod(0o755)
        settings |= {"listen_addr": "127.0.0.1", "listen_port": port, "unix_socket_dir": "", "auth_type": "any"}
        target = f"memoryhub = host=127.0.0.1 port={relay.port} user=memoryhub"
        lines = ["[databases]", target, "[pgbouncer]", *(f"{name} = {value}" for name, value in settings.items())]
        (folder / "pgbouncer.ini").write_text("\n".join(lines))
        account = "nobody" if os.geteuid() == 0 else None
        process = stack.enter_context(subprocess.Popen([PGBOUNCER, "-q", folder / "pgbouncer.ini"], user=account))
        stack.callback(process.kill)
        url = f"postgresql://memoryhub@127.0.0.1:{port}/memoryhub"
        wait_until(lambda: answers(url), 20)
        with ExitStack() as clients:
            for _ in range(idle):
                clients.enter_context(psycopg.connect(url)).execute("SELECT 1")
        return url

    with relay_to_database() as relay, ExitStack() as stack:
        yield start


def django_connection(url):
    copy = connections["default"].copy()
    copy.settings_dict |= {"HOST": "127.0.0.1", "PORT": psycopg.conninfo.conninfo_to_dict(url)["port"]}
    return copy


@pytest.mark.parametrize(
    "settings",
    [
        {"pool_mode": "transaction"},
        {"pool_mode": "transaction", "server_round_robin": 1},
        {"pool_mode": "transaction", "server_round_robin": 1, "idle": 7, "server_reset_query_always": 1},
        {"pool_mode": "statement", "default_pool_size": 1, "idle": 0},
    ],
)
def test_a_pooler_that_shares_sessions_is_refused_at_start(pooler, settings):
    with pytest.raises(StartupError, match="use session mode"):
        check_server(pooler(**settings))


def test_one_that_comes_back_in_transaction_mode_is_given_no_query(pooler):
    with pytest.raises(OperationalError, match="use session mode"):
        django_connection(pooler(pool_mode="transaction", server_round_robin=1)).cursor()


def test_session_mode_serves_each_tenant_its_own_schema(pooler, acme, globex):
    url = pooler(pool_mode="session", server_round_robin=1)
    check_server(url)
    clients = {tenant: django_connection(url) for tenant in (acme, globex)}
    for tenant, client in clients.items():
        client.set_tenant(tenant)
    for tenant, client in [*clients.items()] * 3:
        with client.cursor() as cursor:
            assert cursor.execute("SELECT current_schema()").fetchone() == (tenant.schema_name,)
        assert client.is_usable()
    for client in clients.values():
        client.close()


@contextmanager
def as_default(client):
    usual, connections["default"] = connections["default"], client
    try:
        yield
    finally:
        client.close()
        connections["default"] = usual


def switch_to_transaction_mode(url):
    with psycopg.connect(url, dbname="pgbouncer", autocommit=True) as console:
        console.execute("SET pool_mode = 'transaction'")


def schemas():
    return Tenant.objects.values_list(RawSQL("current_schema()", []), flat=True)


def by_django():
    return schemas()[0]


def in_a_transaction():
    with transaction.atomic():
        return schemas()[0]


def by_named_cursor():
    return next(schemas().iterator())


def by_plain_sql():
    return run_sql("SELECT current_schema()", prepare=True)[0][0]


def by_many():
    with connection.cursor() as cursor:
        cursor.executemany("SELECT set_config('test.schema', current_schema(), %s)", [[False]])
        return cursor.execute("SHOW test.schema").fetchone()[0]


WAYS = [by_django, in_a_transaction, by_named_cursor, by_plain_sql, by_many]


def test_after_a_live_switch_a_session_that_another_has_had_is_put_back_in_its_schema(pooler, acme, globex):
    url = pooler(idle=0, pool_mode="session", default_pool_size=1, admin_users="memoryhub")
    with as_default(django_connection(url)), tenant_scope(acme):
        assert by_django() == acme.schema_name
        switch_to_transaction_mode(url)
        by_django()
        with psycopg.connect(url, autocommit=True, prepare_threshold=None) as other:
            for schema in WAYS:
                other.execute(f"SET search_path = {globex.schema_name}, public")
                assert schema() == acme.schema_name, schema


@pytest.mark.parametrize("schema", WAYS)
def test_after_a_live_switch_no_statement_runs_in_another_session(pooler, acme, schema):
    url = pooler(idle=3, pool_mode="session", server_round_robin=1, admin_users="memoryhub")
    with as_default(django_connection(url)), tenant_scope(acme):
        assert schema() == acme.schema_name
        switch_to_transaction_mode(url)
        with pytest.raises(DatabaseError, match=r"use session mode|cursor .* does not exist"):
            assert {schema() for _ in range(2)} == {acme.schema_name}
        assert schema is by_named_cursor or not connection.is_usable()


def test_a_write_counts_its_rows_and_a_table_is_rewritten_in_session_mode(pooler, acme):
    with as_default(django_connection(pooler(pool_mode="session"))):
        assert Tenant.objects.filter(id=acme.id).update(name=acme.name) == 1
        assert rewrite_table(f"{acme.schema_name}.memories_memory", 5)


def test_a_direct_connection_is_known_as_one(database):
    connection.ensure_connection()
    assert pooling.is_direct(connection.connection)
