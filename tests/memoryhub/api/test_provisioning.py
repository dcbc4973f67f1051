"""A product's backend makes tenants and keys over HTTP."""

import json
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from io import StringIO
from uuid import uuid4

import pytest
from django.core.management import call_command
from django.db import ProgrammingError, connection, transaction

from audit.models import Event
from memoryhub.backup.programs import running
from tenants.models import OperatorKey, Tenant
from tenants.schemas import build_schema, drop_schema
from tests.fixtures.api import Api
from tests.fixtures.console import Staff
from tests.fixtures.traces import tables_with


def command(*arguments):
    call_command(*arguments, "--json", stdout=(printed := StringIO()))
    return json.loads(printed.getvalue())


def code_of(response):
    return response.status_code, response.json()["code"]


def test_a_customer_signs_up_is_suspended_and_is_erased(server, db):
    made = command("key", "create", "--operator")
    operator = Api(server, made["api_key"])
    with ThreadPoolExecutor() as pool:
        replies = list(pool.map(lambda _: operator.post("/v1/tenants", json={"slug": "initech"}), range(3)))
    assert sorted(reply.status_code for reply in replies) == [200, 200, 201]
    assert len({reply.json()["tenant_id"] for reply in replies}) == 1
    (secret,) = filter(None, (reply.json()["api_key"] for reply in replies))
    customer = Api(server, secret)
    customer.remember("Keeps an OKAPI in the garden")
    assert customer.recall("which animal?") == ["Keeps an OKAPI in the garden"]

    first = operator.ok("GET", "/v1/tenants?limit=2")
    rest = operator.ok("GET", "/v1/tenants", params={"cursor": first["next_cursor"]})
    assert [tenant["slug"] for tenant in first["items"] + rest["items"]] == ["acme", "globex", "initech"]
    usage = operator.ok("GET", "/v1/tenants/initech/usage")
    assert (usage["users"], usage["memories"], usage["messages"]) == (1, 1, 0) and usage["storage_bytes"] > 0

    assert operator.ok("POST", "/v1/tenants/initech/suspend")["suspended"]
    assert code_of(customer.get("/v1/memories")) == (403, "tenant_suspended")
    assert [tenant["slug"] for tenant in operator.ok("GET", "/v1/tenants?suspended=true")["items"]] == ["initech"]
    operator.ok("POST", "/v1/tenants/initech/resume")
    customer.ok("POST", "/v1/users/restrictions", {"user_id": "alice", "hold": True})
    assert code_of(operator.delete("/v1/tenants/initech")) == (409, "tenant_held")
    customer.ok("POST", "/v1/users/restrictions", {"user_id": "alice", "hold": False})
    operator.ok("DELETE", "/v1/tenants/initech")
    assert customer.get("/v1/memories").status_code == 401 and not tables_with("OKAPI")
    assert operator.get("/v1/tenants/initech").status_code == 404
    assert set(
        Event.objects.filter(object_id=replies[0].json()["tenant_id"]).values_list("actor_kind", "actor_id")
    ) == {("operator", made["key_id"])}

    command("key", "revoke", made["key_id"], "--operator")
    assert operator.get("/v1/tenants").status_code == 401
    assert [key["usable"] for key in command("key", "list", "--operator")["items"]] == [False]


@pytest.mark.parametrize("body", [{}, {"slug": "Has Space"}, {"slug": "a" * 64}, {"slug": 7}, {"slug": "a", "b": 1}])
def test_a_bad_request_makes_no_tenant(operator, body):
    assert operator.post("/v1/tenants", json=body).status_code == 400
    assert Tenant.objects.count() == 2


def test_a_tenant_makes_rotates_and_revokes_its_keys(api, other_api, client_for, acme, server):
    request = {"json": {"user_id": "alice", "name": "Phone"}, "headers": {"Idempotency-Key": "k"}}
    made, again = (api.post("/v1/keys", **request).json() for _ in range(2))
    assert again == made | {"api_key": None} and (made["user_id"], made["scopes"]) == ("alice", ["read", "write"])
    assert not tables_with(made["api_key"])
    phone, path = Api(server, made["api_key"]), f"/v1/keys/{made['key_id']}"
    assert [phone.get(f"/v1/memories?user_id={user}").status_code for user in ("alice", "bob")] == [200, 403]
    assert other_api.delete(path).status_code == other_api.get("/v1/keys?tenant=acme").status_code == 404

    lesser = client_for(acme, ["admin", "read"])
    assert code_of(lesser.post("/v1/keys", json={"scopes": ["erase"]})) == (403, "missing_scope")
    assert code_of(lesser.post(f"{path}/rotate")) == (403, "missing_scope")
    successor = api.ok("POST", f"{path}/rotate", {"overlap_hours": 0})
    assert phone.get("/v1/memories").status_code == 401
    api.ok("DELETE", f"/v1/keys/{successor['key_id']}")
    assert [key["usable"] for key in api.ok("GET", "/v1/keys")["items"] if key["user_id"]] == [False, False]


def test_an_operator_key_cannot_make_itself_a_way_into_a_tenants_data(operator, server):
    assert operator.post("/v1/keys", json={}).status_code == 400
    made = operator.ok("POST", "/v1/keys", {"tenant": "acme", "user_id": "alice", "name": "alice's phone"})
    Api(server, made["api_key"]).remember("Likes jazz")

    for path in ("/v1/keys", f"/v1/keys/{made['key_id']}/rotate"):
        assert code_of(operator.post(path, json={"tenant": "acme"})) == (403, "tenant_in_use")
    assert "alice" not in operator.get("/v1/keys?tenant=acme").text
    operator.ok("DELETE", f"/v1/keys/{made['key_id']}?tenant=acme")
    assert Api(server, made["api_key"]).get("/v1/memories").status_code == 401


def test_the_operator_sees_and_revokes_a_key_in_the_console(operator, acme):
    path = f"/console/-/tenants/keys/{OperatorKey.objects.get().id}/revoke/"
    assert Staff(acme, "editor").post(path).status_code == 403
    staff = Staff(acme, "owner", operator=True)
    assert "Sign-up" in staff.read("/console/-/tenants/")
    staff.post(path)
    assert operator.get("/v1/tenants").status_code == 401


def test_a_built_schema_is_the_same_as_a_migrated_one(db):
    def definition(schema):
        with running("pg_dump", "--schema-only", f"--schema={schema}", stdout=subprocess.PIPE) as dump:
            text = dump.stdout.read().decode().replace(schema, "S").replace(", 'pg_temp'", "")
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT app, name FROM {schema}.django_migrations ORDER BY 1, 2")
            return re.sub(r"\\(un)?restrict .*", "", text).splitlines() + cursor.fetchall()

    # A schema that another test has restored spells some expressions differently.
    build_schema(built := uuid4())
    with connection.cursor() as cursor:
        cursor.execute("CREATE SCHEMA migrated")
    try:
        call_command("migrate_schemas", tenant=True, schema_name="migrated", interactive=False, verbosity=0)
        assert definition(f"tenant_{built.hex}") == definition("migrated")
    finally:
        with connection.cursor() as cursor:
            cursor.execute(f"DROP SCHEMA migrated, tenant_{built.hex} CASCADE")


def test_no_schema_is_dropped_without_a_trace_in_the_platforms_log(acme):
    with pytest.raises(ProgrammingError, match="not in the audit log"), transaction.atomic():
        drop_schema(acme.id)
