"""The `tenant`, `staff` and `key` commands, and the keys that they make."""

import io
import json

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.db import connection

from audit.models import Event
from tenants.models import ApiKey
from tests.fixtures.api import Api


def run(*words):
    out = io.StringIO()
    call_command(*words, "--json", stdout=out)
    return json.loads(out.getvalue())


def new_key(server, *flags):
    made = run("key", "create", "--tenant", "acme", *flags)
    return made, Api(server, made["api_key"])


def test_a_tenants_life(server, db):
    made = run("tenant", "create", "initech")
    api = Api(server, made["api_key"])
    assert (made["tenant"], api.remember("Hello")["version"]) == ("initech", 1)
    run("tenant", "suspend", "initech")
    assert api.get("/v1/memories").json()["code"] == "tenant_suspended"
    run("tenant", "resume", "initech")
    assert api.listed() == ["Hello"]
    with pytest.raises(CommandError, match="--yes"):
        run("tenant", "delete", "initech")
    api.ok("POST", "/v1/users/restrictions", {"user_id": "alice", "hold": True})
    with pytest.raises(CommandError, match="legal hold"):
        run("tenant", "delete", "initech", "--yes")
    api.ok("POST", "/v1/users/restrictions", {"user_id": "alice", "hold": False})
    run("tenant", "delete", "initech", "--yes")
    assert api.get("/v1/memories").status_code == 401
    actions = [event.action for event in Event.objects.filter(object_type="tenant")]
    assert actions[-5:] == [
        "tenant.created",
        "tenant.suspended",
        "tenant.resumed",
        "tenant.suspended",
        "tenant.deleted",
    ]
    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM pg_namespace WHERE nspname LIKE 'tenant%'")
        assert cursor.fetchone() == (2,)


@pytest.mark.parametrize(("slug", "cause"), [("acme", "exists"), ("Not a slug", "lower-case"), ("a" * 64, "63")])
def test_a_bad_slug_is_explained(db, slug, cause):
    with pytest.raises(CommandError, match=cause):
        run("tenant", "create", slug)


def test_one_account_has_a_role_in_each_tenant(db):
    first = run("staff", "create", "Lead@Example.com", "--tenant", "acme", "--role", "owner")
    second = run("staff", "create", "lead@example.com", "--tenant", "globex", "--role", "auditor")
    assert User.objects.get(email=first["email"]).check_password(first["password"])
    assert second["password"] is None
    assert run("staff", "list", "--tenant", "globex")["items"] == [{"email": "lead@example.com", "role": "auditor"}]
    with pytest.raises(CommandError, match="only owner"):
        run("staff", "remove", "lead@example.com", "--tenant", "acme")


def test_a_key_is_stored_hashed_and_without_its_users_id(server, db):
    made, api = new_key(server, "--scopes", "read", "--user-id", "alice")
    stored = str(ApiKey.objects.values().get())
    assert made["api_key"] not in stored
    assert "alice" not in stored
    assert (api.get("/v1/memories").status_code, api.post("/v1/memories", json={}).status_code) == (200, 403)


def test_a_key_stops_when_it_is_revoked_or_expires(server, db):
    made, api = new_key(server, "--expires-at", "2999-01-01")
    assert api.get("/v1/memories").status_code == 200
    run("key", "revoke", made["key_id"], "--tenant", "acme")
    assert "revoked" in api.get("/v1/memories").json()["detail"]
    ApiKey.objects.update(revoked_at=None, expires_at="2020-01-01T00:00Z")
    response = api.get("/v1/memories")
    assert (response.status_code, "expired" in response.json()["detail"]) == (401, True)


def test_an_unknown_scope_or_tenant_is_explained(db):
    with pytest.raises(CommandError, match="read, write, erase, admin"):
        run("key", "create", "--tenant", "acme", "--scopes", "read,root")
    with pytest.raises(CommandError, match="no tenant"):
        run("key", "create", "--tenant", "nobody")
