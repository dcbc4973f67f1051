"""A real PgBouncer on loopback, in front of the tests' database."""

import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import psycopg
import pytest
from django.db import OperationalError, connection, connections

from benchmarks.installation import free_port, wait_until
from memoryhub.database import pooling
from memoryhub.database.base import DatabaseWrapper
from memoryhub.runtime.errors import StartupError
from memoryhub.runtime.external import check_server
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


def test_a_connection_is_dropped_when_a_running_pooler_starts_to_share_its_session(pooler):
    url = pooler(idle=3, pool_mode="session", server_round_robin=1, admin_users="memoryhub")
    client = django_connection(url)
    client.ensure_connection()
    with psycopg.connect(url, dbname="pgbouncer", autocommit=True) as console:
        console.execute("SET pool_mode = 'transaction'")
    assert not all(client.is_usable() for _ in range(3))
    client.close()


def test_a_direct_connection_is_known_as_one(database):
    connection.ensure_connection()
    assert pooling.is_direct(connection.connection)
