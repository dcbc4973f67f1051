"""Two web nodes and two workers, each with a home of its own, on an external PostgreSQL that they do not own."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import psycopg
import pytest
from psycopg.conninfo import make_conninfo
from websockets.sync.client import connect

from benchmarks.installation import Installation, wait_until
from memoryhub.runtime.postgres import database_url

pytestmark = pytest.mark.slow


@pytest.fixture
def external(database, tmp_path):
    """An empty database, and its URL for a superuser, for its owner and for a role that owns nothing."""
    with psycopg.connect(database_url(), autocommit=True) as server:
        for statement in ("ROLE keeper LOGIN", "ROLE servant LOGIN", "DATABASE nodes OWNER keeper"):
            server.execute(f"CREATE {statement}")
        users = {"superuser": "memoryhub", "owner": "keeper", "servant": "servant"}
        urls = {name: make_conninfo(database_url(), dbname="nodes", user=user) for name, user in users.items()}
        shared = {"MEMORYHUB_SECRET_KEY": "s" * 50, "MEMORYHUB_STORAGE": str(tmp_path / "storage")}
        with ExitStack() as stack:
            yield SimpleNamespace(
                **urls,
                machine=lambda name, url: stack.enter_context(
                    Installation(tmp_path / name, DATABASE_URL=url, **shared)
                ),
            )
        for statement in ("DATABASE nodes WITH (FORCE)", "ROLE keeper", "ROLE servant"):
            server.execute(f"DROP {statement}")


def sql(url, statement):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


def finished(client, reply):
    path = f"/v1/jobs/{reply.raise_for_status().json()['job_id']}"
    return wait_until(lambda: (job := client.get(path).json())["status"] in ("succeeded", "failed") and job)


def recalled(client, query):
    reply = client.post("/v1/memories/retrieve", json={"user_id": "alice", "query": query})
    return [item["content"] for item in reply.raise_for_status().json()["items"]]


def test_two_of_each_serve_as_one(external):
    operator = external.machine("operator", external.owner)
    assert "CREATE EXTENSION vector" in operator.run("upgrade").stderr
    sql(external.superuser, "CREATE EXTENSION vector")
    with ThreadPoolExecutor() as pool:
        racers = list(pool.map(operator.run, ["upgrade"] * 2))
    assert [racer.returncode for racer in racers] == [0, 0]
    assert sum("Migrating the database" in racer.stderr for racer in racers) == 1
    assert operator.run("grant", "servant").returncode == 0
    operator_key = operator.ask("key", "create", "--operator")["api_key"]

    roles = ("web", "web", "worker", "worker")
    nodes = [external.machine(f"node{number}", external.servant).start(role) for number, role in enumerate(roles)]
    wait_until(lambda: nodes[0].is_ready() and nodes[1].is_ready())
    backend = nodes[0].client(operator_key)
    key = backend.post("/v1/tenants", json={"slug": "acme"}).json()["api_key"]
    here, there = (node.client(key) for node in nodes[:2])

    address = nodes[1].url.replace("http", "ws") + "/ws/events"
    with connect(address, additional_headers={"Authorization": f"Bearer {key}"}, proxy=None) as socket:
        memory = here.post("/v1/memories", json={"user_id": "alice", "content": "Rides a cargo bike"}).json()
        wait_until(lambda: memory["memory_id"] in socket.recv(30))
    assert recalled(there, "how does she get around?") == ["Rides a cargo bike"]

    upload = {"file": ("notes.jsonl", json.dumps({"content": "Keeps bees"}))}
    assert finished(there, here.post("/v1/imports", data={"user_id": "alice"}, files=upload))["status"] == "succeeded"
    assert recalled(there, "bees")[0] == "Keeps bees"
    assert finished(here, there.post("/v1/erasures", json={"user_id": "alice"}))["status"] == "succeeded"
    assert recalled(here, "bike") == recalled(there, "bike") == []
    assert here.get("/v1/audit/verify").json()["valid"]

    there.patch("/v1/settings", json={"limits": {"requests_per_minute": 3}})
    assert [client.get("/v1/memories").status_code for client in (here, there) * 2] == [200, 200, 200, 429]

    assert sql(external.owner, "SELECT count(*) FROM django_q_ormq") == [(0,)]
    [(schema,)] = sql(external.owner, "SELECT schema_name FROM tenants_tenant")
    for attempt in ("ALTER TABLE {} DISABLE TRIGGER USER", "TRUNCATE {}", "DROP TABLE {}"):
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            sql(external.servant, attempt.format(f"{schema}.audit_event"))
    rights = f"SELECT has_table_privilege('servant', '{schema}.audit_event', 'UPDATE, DELETE')"
    assert sql(external.owner, rights) == [(False,)]
    assert backend.delete("/v1/tenants/acme").status_code == 204
    assert sql(external.owner, f"SELECT to_regnamespace('{schema}')") == [(None,)]
    assert [node.stop(signal.SIGTERM) for node in nodes] == [0] * 4
