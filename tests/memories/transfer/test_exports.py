"""A tenant's export, and a person's, imported somewhere else."""

import io
import json
import zipfile

import pytest
from django.apps import apps

from memories.transfer.importing import slices
from memories.transfer.tenant.tables import TABLES
from tests.fixtures.transfer import counts, finished, imported, upload, zipped

SAID = "I take oat milk. My locker is 114."


def export(api, **body):
    return api.get(finished(api, api.ok("POST", "/v1/exports", body))["download_url"]).content


def members(archive):
    with zipfile.ZipFile(io.BytesIO(archive)) as opened:
        return {name: opened.read(name).decode() for name in opened.namelist()}


def tables(archive):
    return {name: sorted(text.split("\n")) for name, text in members(archive).items() if name.endswith(".jsonl")}


@pytest.fixture
def lived_in(api):
    """Versions, a succession, lineage, a deleted fact, a team, a shared memory, an agent's environment and a hold."""
    said = {"user_id": "ann", "messages": [{"role": "user", "content": SAID, "created_at": "2024-03-01T00:30+08:00"}]}
    finished(api, api.ok("POST", "/v1/sessions/s1/messages", said))
    [locker] = [item for item in api.ok("GET", "/v1/memories")["items"] if "114" in item["content"]]
    api.ok("DELETE", f"/v1/memories/{locker['memory_id']}")
    edited = api.remember("Works in Leeds", "ann", agent_id="desk", metadata={"来源": "crm"})
    api.ok("PATCH", f"/v1/memories/{edited['memory_id']}", {"content": "Works in Porto", "reason": "moved"})
    api.remember("Budget is 80万", "007", key="budget")
    api.remember("Budget is 100万", "007", key="budget")
    api.remember("The office closes at six", None, agent_id="desk", access_scope="global")
    api.ok("PUT", "/v1/teams/sales/members", {"user_ids": ["ann", "007"]})
    api.remember("The launch is in May", "007", access_scope="team", team_id="sales")
    api.ok("PUT", "/v1/agents/desk/environment", {"environment": {"os": "linux"}})
    api.ok("POST", "/v1/skills", {"agent_id": "desk", "name": "refund", "description": "Refund", "steps": ["Ask"]})
    api.ok("POST", "/v1/users/restrictions", {"user_id": "007", "hold": True})
    return edited["memory_id"]


def test_a_tenant_arrives_whole(api, other_api, lived_in, monkeypatch):
    monkeypatch.setattr(slices, "BATCH_ROWS", 3)
    archive = export(api)
    rows = sum(json.loads(members(archive)["manifest.json"])["tables"].values())
    assert counts(imported(other_api, archive, "acme.zip", dry_run="true")) == (rows, 0, 0)
    assert other_api.listed() == []
    assert counts(imported(other_api, archive, "acme.zip")) == (rows, 0, 0)

    assert tables(export(other_api)) == tables(archive)
    versions = f"/v1/memories/{lived_in}/versions"
    assert other_api.ok("GET", versions) == api.ok("GET", versions)
    assert other_api.ok("GET", "/v1/audit/verify")["valid"]
    assert "The launch is in May" in other_api.recall("when do we release", "ann")
    assert "114" not in str(other_api.recall("locker 114", "ann"))
    assert other_api.post("/v1/erasures", json={"user_id": "007"}).json()["code"] == "legal_hold"
    assert counts(imported(other_api, archive, "acme.zip")) == (0, rows, 0)

    other_api.ok("PATCH", f"/v1/memories/{lived_in}", {"content": "Works in Oslo"})
    finished(other_api, other_api.ok("POST", "/v1/erasures", {"user_id": "ann"}))
    assert other_api.listed(user_id="ann") == []


def test_restoring_needs_the_admin_scope_and_a_known_version(api, other_api, client_for, globex):
    api.remember("Likes tea")
    files = members(export(api))
    assert upload(client_for(globex, ["read", "write"]), zipped(files), "a.zip").status_code == 403
    newer = json.loads(files["manifest.json"]) | {"format_version": 2}
    assert "format version 1" in upload(other_api, zipped(files | {"manifest.json": newer}), "a.zip").json()["detail"]
    del files["versions.jsonl"]
    assert "incomplete" in upload(other_api, zipped(files), "a.zip").json()["detail"]


@pytest.mark.parametrize("damage", [{"importance": 7}, {"owner": "x"}, {"id": None}, {"entities": {}}, {"odd": 1}])
def test_a_damaged_row_fails_with_what_depends_on_it(api, other_api, damage):
    api.remember("Likes tea")
    api.remember("Rides a bike")
    files = members(export(api))
    first, second = map(json.loads, files["memories.jsonl"].splitlines())
    files["memories.jsonl"] = f"{json.dumps(first | damage)}\n{json.dumps(second)}\n"
    report = imported(other_api, zipped(files), "a.zip")
    failures = other_api.ok("GET", f"/v1/imports/{report['import_id']}/failures")["items"]
    assert [failure["file"] for failure in failures] == ["memories.jsonl", "versions.jsonl"]
    assert other_api.listed() == [second["content"]]


def test_a_persons_export_imports_too(api, other_api, lived_in):
    archive = export(api, user_id="ann")
    assert counts(imported(other_api, archive, "ann.zip"))[2] == 0
    assert sorted(other_api.listed(user_id="ann")) == sorted(api.listed(user_id="ann"))
    [message] = other_api.ok("GET", "/v1/sessions/s1/messages?user_id=ann")["items"]
    assert message["created_at"] == "2024-02-29T16:30:00Z"
    assert "114" not in str(other_api.recall("locker 114", "ann"))
    for home in (api, other_api):
        assert counts(imported(home, members(archive)["data.json"], "data.json"))[0] == 0


def test_a_persons_export_keeps_when_a_thing_happened_and_who_said_it(api, other_api):
    said = {"role": "user", "name": "Ann", "content": "I am allergic to peanuts."}
    finished(api, api.ok("POST", "/v1/sessions/s1/messages", {"user_id": "ann", "messages": [said]}))
    api.remember("Ran the Leeds marathon", "ann", event_at="2023-05-14T09:00:00Z")
    imported(other_api, export(api, user_id="ann"), "ann.zip")
    found = {(one["speaker"], one["event_at"]) for one in other_api.ok("GET", "/v1/memories")["items"]}
    assert found == {("Ann", None), (None, "2023-05-14T09:00:00Z")}


def test_every_table_of_peoples_words_is_exported():
    exported = {table.model for table in TABLES.values()}
    worded = {model for model in apps.get_app_config("memories").get_models() if model.inventory.text}
    assert worded <= exported
