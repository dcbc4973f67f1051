import json

import pytest
from django.core.management import CommandError, call_command

from audit.models import Event
from memories.models import Memory, Subject
from memories.privacy import person
from memories.privacy.inventory import personal_tables, rows_of
from tenants.models import Job
from tests.fixtures.api import run_jobs
from tests.fixtures.racing import at_once
from tests.fixtures.traces import tables_with


def erase(api, user_id="alice", **fields):
    return api.ok("POST", "/v1/erasures", {"user_id": user_id, **fields})


def test_the_person_is_unreadable_before_the_job_has_run(api, talk):
    private = api.remember("The shed code is ZEBRA-5521")
    shared = api.remember("The office gate code is ZEBRA-5521", access_scope="global")
    talk.say("I keep bees.")
    assert api.recall("gate code", "bob") == [shared["content"]]

    erase(api)

    assert api.recall("shed code") == api.recall("gate code", "bob") == api.listed() == []
    for memory in (private, shared):
        assert api.get(f"/v1/memories/{memory['memory_id']}").status_code == 404
        assert api.get(f"/v1/memories/{memory['memory_id']}/versions").status_code == 404
    assert api.ok("GET", "/v1/users")["items"] == api.ok("GET", "/v1/sessions?user_id=alice")["items"] == []


def test_every_row_goes_and_everyone_else_is_whole(api, other_api, talk, client_for, in_acme):
    bound = client_for(in_acme, user_id="alice")
    memory = bound.remember("The shed code is ZEBRA-5521")
    api.ok("PATCH", f"/v1/memories/{memory['memory_id']}", {"content": "The shed code is ZEBRA-5522"})
    talk.say("I keep bees.")
    api.remember("Bob keeps bees", "bob")
    other_api.remember("Another Alice")
    alice = Subject.objects.get(external_id="alice")

    receipt = api.finish(erase(api, reference="TICKET-7"))["result"]

    assert [model for model in personal_tables() if rows_of(model, [alice.id]).exists()] == []
    assert not tables_with("ZEBRA")
    expected = {"memories": 2, "versions": 3, "messages": 1, "sessions": 1, "keys": 1, "subjects": 1}
    assert {kind: receipt["removed"][kind] for kind in expected} == expected
    assert receipt["reference"] == "TICKET-7" and "alice" not in json.dumps(receipt)
    assert Event.objects.get(seq=receipt["audit"]["seq"]).hash == receipt["audit"]["hash"]
    assert bound.get("/v1/memories").status_code == 401
    assert (api.listed(), other_api.listed()) == (["Bob keeps bees"], ["Another Alice"])
    assert api.ok("GET", "/v1/audit/verify")["valid"]


def test_the_receipt_is_checked_offline(api, tmp_path, capsys):
    api.remember("I keep bees")
    started = erase(api, reference="工单-7")
    receipt, file = api.finish(started)["result"], tmp_path / "receipt.json"
    key = api.ok("GET", "/v1/signing-key")["public_key"]
    assert api.ok("GET", f"/v1/erasures/{started['erasure_id']}")["receipt"] == receipt

    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        file.write_text(json.dumps(receipt, indent=2, ensure_ascii=False), encoding)
        call_command("receipt", "verify", str(file), "--public-key", key)
        assert "valid" in capsys.readouterr().out
    with pytest.raises(CommandError, match="another key"):
        call_command("receipt", "verify", str(file), "--public-key", "00" * 32)
    file.write_text(json.dumps(receipt | {"removed": {"memories": 99}}))
    with pytest.raises(CommandError, match="changed after it was signed"):
        call_command("receipt", "verify", str(file))


@pytest.mark.parametrize("retry", [{"json": {"reference": "T-1"}}, {"json": {}, "headers": {"Idempotency-Key": "k"}}])
def test_a_late_retry_does_not_erase_the_new_start(api, retry):
    request = retry | {"json": {"user_id": "alice", **retry["json"]}}
    api.remember("Old life")
    first = api.post("/v1/erasures", **request).json()
    api.remember("New life")
    run_jobs()

    assert api.post("/v1/erasures", **request).json() == first
    run_jobs()
    assert api.listed(user_id="alice") == ["New life"]
    api.finish(erase(api, reference="T-2"))
    assert api.listed(user_id="alice") == []


def test_a_retry_after_the_job_has_lapsed_gives_the_same_receipt(api):
    receipt = api.finish(erase(api, reference="T-1"))["result"]
    Job.objects.all().delete()
    assert api.finish(erase(api, reference="T-1"))["result"] == receipt


def test_the_receipt_says_when_a_webhook_is_given_the_users_id(api, receiver):
    assert "webhook" not in api.finish(erase(api, "bob"))["result"]["limits"]
    api.ok("POST", "/v1/webhooks", {"url": receiver.url, "events": ["user.erased"]})
    assert "webhook" in api.finish(erase(api))["result"]["limits"]


def test_one_reference_can_cover_many_users(api):
    for user_id in ("alice", "bob"):
        api.remember("I keep bees", user_id)
        assert api.finish(erase(api, user_id, reference="BATCH"))["result"]["removed"]["memories"] == 1


def test_repeats_and_unknown_users_are_harmless(api):
    api.remember("I keep bees")
    started = [*at_once([lambda: erase(api)] * 4), erase(api, "nobody")]
    assert sorted(api.finish(reply)["result"]["removed"]["memories"] for reply in started) == [0, 0, 0, 0, 1]


def test_it_goes_on_after_a_crash_and_counts_each_row_once(api, in_acme, monkeypatch):
    api.ok("POST", "/v1/memories/batch", {"items": [{"user_id": "alice", "content": f"Fact {n}"} for n in range(9)]})
    monkeypatch.setattr(person, "BATCH", 2)
    monkeypatch.setattr(person, "SLICE_SECONDS", 0)
    delete, calls = person.delete_rows, iter(range(10_000))

    def crash_now_and_then(rows):
        removed = delete(rows)
        if rows.model is Memory and next(calls) in (1, 3):
            raise RuntimeError
        return removed

    started = erase(api)
    monkeypatch.setattr(person, "delete_rows", crash_now_and_then)
    run_jobs(hurry=True)
    assert api.finish(started)["result"]["removed"]["memories"] == 9
    assert not Memory.objects.exists()


@pytest.mark.parametrize("headers", [{}, {"Idempotency-Key": "k"}])
def test_a_legal_hold_turns_erasure_into_a_pause(api, headers):
    api.remember("I keep bees")
    api.ok("POST", "/v1/users/restrictions", {"user_id": "alice", "hold": True})

    refused = api.post("/v1/erasures", json={"user_id": "alice"}, headers=headers)
    assert (refused.status_code, refused.json()["code"]) == (409, "legal_hold")
    assert api.post("/v1/redactions", json={"user_id": "alice", "text": "bees"}).json()["code"] == "legal_hold"
    assert api.post("/v1/memories", json={"user_id": "alice", "content": "More"}).json()["code"] == "user_paused"
    assert api.listed(user_id="alice") == ["I keep bees"]

    api.ok("POST", "/v1/users/restrictions", {"user_id": "alice", "hold": False})
    assert api.post("/v1/erasures", json={"user_id": "alice"}, headers=headers).status_code == 202
    assert api.listed(user_id="alice") == []


def test_nothing_is_erased_if_the_ledger_cannot_be_written(api, settings):
    api.remember("I keep bees")
    storage = settings.MEMORYHUB_HOME / "storage"
    storage.mkdir(exist_ok=True)
    (storage / "ledger").write_text("a file where the folder should be")
    assert api.post("/v1/erasures", json={"user_id": "alice"}).json()["code"] == "ledger_unavailable"
    assert api.listed(user_id="alice") == ["I keep bees"]


@pytest.mark.parametrize(
    ("path", "body", "scopes"),
    [
        ("erasures", {}, ["erase"]),
        ("redactions", {"text": "bees"}, ["erase"]),
        ("redactions", {"text": "bees", "dry_run": True}, ["erase", "read"]),
        ("exports", {}, ["read"]),
        ("portal-links", {}, ["read", "write", "erase"]),
        ("users/restrictions", {"paused": True}, ["write"]),
        ("users/restrictions", {"hold": True}, ["admin"]),
    ],
)
def test_who_may_ask(api, acme, client_for, path, body, scopes):
    api.remember("I keep bees")

    def status(client):
        return client.post(f"/v1/{path}", json={"user_id": "alice", **body}).status_code

    for missing in scopes:
        assert status(client_for(acme, {"read", "write", "erase"} - {missing})) == 403
    assert status(client_for(acme, user_id="bob")) == status(client_for(acme, agent_id="helper")) == 403
    assert status(client_for(acme, scopes)) < 300
