"""Importing through the API and the command."""

import io
import json
from functools import partial

import pytest
from django.core.management import CommandError, call_command
from django.db.models import Q

from audit.files import file_names
from memories.models import Memory, Message, Subject
from memories.models.imports import Sighting
from memories.transfer.importing import slices
from memories.transfer.importing.report import Tally
from memories.transfer.importing.writing import Writer
from tenants.jobs.slices import claim, run_slice
from tests.fixtures.api import run_jobs
from tests.fixtures.conversations import Talk
from tests.fixtures.racing import meanwhile
from tests.fixtures.traces import tables_with
from tests.fixtures.transfer import chatgpt_conversation, counts, finished, imported, upload, zipped

TABLE = """user_id,content,created_at,importance,topic
007,Takes oat milk in coffee,2024-03-01 09:30,0.8,drinks
007,周末常去图书馆学书法,2024年3月2日,,
bob,Rides a cargo bike,2024-03-03,,
"""
CHAT = "role,content\nuser,ok\nassistant,Shall I book it?\nuser,ok\n"


def many(rows, users=("ann", "bob")):
    return "user_id,content\n" + "".join(f"{users[n % len(users)]},Locker number {n} is in use\n" for n in range(rows))


def uploads_of(tenant):
    return file_names(f"uploads/{tenant.id}")


@pytest.fixture
def small_slices(monkeypatch):
    monkeypatch.setattr(slices, "BATCH_ROWS", 2)
    monkeypatch.setattr(slices, "SLICE_SECONDS", 0)
    monkeypatch.setattr(slices, "REOPENINGS", 0)


def one_slice():
    run_slice(claim(Q(kind="import")))


def test_a_table_becomes_memories_with_their_own_times_and_ids(api, other_api, acme):
    assert counts(imported(api, TABLE)) == (3, 0, 0)
    [coffee] = [item for item in api.ok("GET", "/v1/memories?user_id=007")["items"] if "oat" in item["content"]]
    assert (coffee["created_at"], coffee["importance"]) == ("2024-03-01T09:30:00Z", 0.8)
    assert coffee["metadata"] == {"topic": "drinks"}
    assert api.recall("what does she drink", "007")[0] == "Takes oat milk in coffee"
    assert other_api.listed() == []
    assert uploads_of(acme) == []
    assert api.ok("GET", "/v1/audit/verify")["valid"]


def test_a_repeat_adds_nothing_and_brings_back_nothing(api):
    imported(api, TABLE)
    [bike] = api.ok("GET", "/v1/memories?user_id=bob")["items"]
    api.ok("DELETE", f"/v1/memories/{bike['memory_id']}")
    assert counts(imported(api, TABLE.replace(",", ";").encode("gbk"), "again.csv")) == (0, 3, 0)
    assert api.listed(user_id="bob") == []


def test_a_key_that_changes_back_keeps_its_last_value(api):
    table = "content,key\nLives in Leeds,home\nLives in Porto,home\nLives in Leeds,home\n"
    assert counts(imported(api, table, user_id="ann")) == (3, 0, 0)
    assert counts(imported(api, table, user_id="ann")) == (0, 3, 0)
    assert api.listed() == ["Lives in Leeds"]


def test_identical_messages_are_all_kept_once(api, in_acme, small_slices):
    assert counts(imported(api, CHAT, user_id="ann")) == (3, 0, 0)
    assert counts(imported(api, CHAT + "user,ok\n", user_id="ann")) == (1, 3, 0)
    assert list(Message.objects.order_by("position").values_list("text", flat=True)) == [
        "ok",
        "Shall I book it?",
        "ok",
        "ok",
    ]
    assert not Sighting.objects.exists()


def test_a_sharded_chat_history_is_learned_from_at_its_own_time(api):
    archive = zipped(
        {
            "conversations-000.json": [chatgpt_conversation("a", "I repotted the fern yesterday.", "Nice.")],
            "conversations-001.json": [chatgpt_conversation("b", "I'm allergic to peanuts.", is_do_not_remember=True)],
            "user.json": {"email": "ann@example.com"},
        }
    )
    report = imported(api, archive, "export.zip", user_id="ann", time_zone="Asia/Shanghai")
    assert (counts(report), report["formats"]) == ((2, 1, 0), ["chatgpt"])
    assert api.ok("GET", "/v1/sessions/a/messages?user_id=ann")["items"][0]["created_at"] == "2024-02-29T16:30:00Z"
    [learned] = api.listed(user_id="ann")
    assert "fern" in learned and "2024-02-29" in learned
    assert counts(imported(api, archive, "export.zip", user_id="ann")) == (0, 3, 0)


def test_without_extraction_messages_are_only_searchable(api):
    imported(api, [chatgpt_conversation("a", "I'm allergic to peanuts.")], "c.json", user_id="ann", extract="false")
    assert api.listed() == []
    assert api.recall("food intolerance", "ann") == ["I'm allergic to peanuts."]


def test_each_failed_row_is_reported_and_can_be_imported_after_mending(api):
    api.ok("PATCH", "/v1/settings", {"personal_data": {"email": "reject"}})
    table = (
        "user_id,content,date\nann,Likes tea,2024-03-01\nann,Moved,03/04/2024\n,Nobody's,\nann,Mail ann@example.com,\n"
    )
    report = imported(api, table)
    assert counts(report) == (1, 0, 3)
    assert [failure["place"] for failure in report["failures"]] == ["line 3", "line 4", "line 5"]
    assert "03/04/2024 is ambiguous" in report["failures"][0]["reason"]
    assert "example.com" not in json.dumps(report)
    assert api.ok("GET", f"/v1/imports/{report['import_id']}/failures")["items"] == report["failures"]
    assert counts(imported(api, table, date_order="dmy", user_id="ann")) == (2, 1, 1)


def test_one_refused_message_does_not_cost_its_conversation(api):
    api.ok("PATCH", "/v1/settings", {"personal_data": {"email": "reject"}})
    history = [chatgpt_conversation("a", "Hello", "Hi", "Mail ann@example.com", "Done")]
    assert counts(imported(api, history, "c.json", user_id="ann")) == (3, 0, 1)


def test_a_dry_run_reports_and_stores_nothing(api, in_acme):
    archive = zipped({"a.csv": TABLE + "bob,,\n", "b.csv": CHAT})
    report = imported(api, archive, "both.zip", user_id="ann", dry_run="true")
    assert (counts(report), report["dry_run"]) == ((6, 0, 1), True)
    assert not (Memory.objects.exists() or Message.objects.exists() or Subject.objects.exists() or uploads_of(in_acme))
    assert counts(imported(api, archive, "both.zip", user_id="ann")) == (6, 0, 1)


def test_it_goes_on_after_a_crash_with_exact_counts(api, small_slices, monkeypatch):
    reply = upload(api, many(9)).json()
    one_slice()
    assert api.ok("GET", f"/v1/imports/{reply['import_id']}")["imported"] == 2
    with monkeypatch.context() as crash:
        crash.setattr(Tally, "add_to", lambda *_: 1 / 0)
        one_slice()
    assert len(api.listed()) == 2
    assert upload(api, many(9)).json() == reply
    assert counts(finished(api, reply)) == (9, 0, 0)


def test_erasure_cancels_a_persons_import_and_removes_the_upload(api, acme, small_slices):
    reply = upload(api, "content\nOne thing\nAnother\nA third\n", user_id="ann").json()
    one_slice()
    assert uploads_of(acme)
    api.ok("POST", "/v1/erasures", {"user_id": "ann"})
    assert uploads_of(acme) == []
    assert api.finish(reply)["error"]["code"] == "import_stopped"
    assert api.listed() == []


@pytest.mark.parametrize("slices_before", [0, 1])
def test_an_import_of_many_people_does_not_bring_back_an_erased_one(api, in_acme, small_slices, slices_before):
    reply = upload(api, many(8)).json()
    for _ in range(slices_before):
        one_slice()
    api.ok("POST", "/v1/erasures", {"user_id": "ann"})
    assert finished(api, reply)["skipped_by_reason"] == {"user_erased": 4 - slices_before}
    assert len(api.listed()) == len(api.listed(user_id="bob")) == 4
    assert not Subject.objects.filter(external_id="ann").exists()


def test_cancelling_keeps_what_was_stored(api, acme, small_slices):
    reply = upload(api, many(8)).json()
    one_slice()
    api.ok("POST", f"/v1/imports/{reply['import_id']}/cancel")
    run_jobs()
    assert (len(api.listed()), uploads_of(acme)) == (2, [])


def test_keys_import_only_what_they_could_write(api, other_api, client_for, acme):
    bound = client_for(acme, ["write"], user_id="bob")
    report = imported(bound, TABLE + "bob,For everyone,,,\n".replace("bob", ""))
    assert counts(report) == (2, 0, 2)
    assert api.listed(user_id="007") == []
    assert upload(bound, TABLE, user_id="007").status_code == 403
    assert upload(client_for(acme, ["read"]), TABLE).status_code == 403
    assert counts(imported(client_for(acme, ["write"]), "content,access_scope\nHi all,global\n", user_id="a"))[2] == 1
    for stranger in (other_api, client_for(acme, ["read", "write"], user_id="007")):
        assert stranger.get(f"/v1/imports/{report['import_id']}/failures").status_code == 404
        assert stranger.post(f"/v1/imports/{report['import_id']}/cancel").status_code == 404


def test_what_cannot_be_imported_is_refused_at_once(api, acme):
    assert upload(api, "a,b\n1,2\n").json()["code"] == "unreadable_file"
    assert upload(api, zipped({"big.json": b" " * 40_000_000}), "a.zip").status_code == 413
    assert upload(api, "# Notes\nText", "notes.md").json()["code"] == "owner_required"
    assert "encoding" in upload(api, TABLE, encoding="rot13").json()["detail"]
    assert uploads_of(acme) == []


def test_a_retried_upload_starts_one_job(api):
    first, second = (upload(api, TABLE, headers={"Idempotency-Key": "k"}) for _ in range(2))
    assert first.json() == second.json()
    assert counts(finished(api, first.json())) == (3, 0, 0)


def test_the_command_needs_no_worker(api, tmp_path):
    file, out = tmp_path / "chat.jsonl", io.StringIO()
    file.write_text('{"messages": [{"role": "user", "content": "I am allergic to peanuts."}]}\nnot json\n')
    call_command("import", str(file), "--tenant", "acme", "--user-id", "ann", "--json", stdout=out)
    report = json.loads(out.getvalue())
    assert (counts(report), report["failures"][0]["place"]) == ((1, 0, 1), "line 2")
    assert "peanuts" in api.listed(user_id="ann")[0]
    with pytest.raises(CommandError, match="No such file"):
        call_command("import", str(tmp_path / "none.csv"), "--tenant", "acme")


@pytest.mark.parametrize("dry_run", ["false", "true"])
@pytest.mark.parametrize("content", ["content\nRides a cargo bike\n", CHAT])
def test_an_import_and_a_write_that_both_name_a_new_agent_do_not_deadlock(api, monkeypatch, content, dry_run):
    api.remember("Keeps bees")
    with meanwhile(monkeypatch, slices, "_lock_unchanged", lambda: api.remember("Grows kale", agent_id="new")) as write:
        report = imported(api, content, user_id="alice", agent_id="new", dry_run=dry_run)
    assert write.result()["agent_id"] == "new"
    assert report["imported"] and not report["failed"]


@pytest.mark.parametrize("slices_before", [0, 1])
def test_a_redaction_reaches_the_rows_that_are_yet_to_be_read(api, acme, small_slices, slices_before):
    file = many(6).replace("Locker", "OKAPI WOMBAT")
    reply = upload(api, file).json()
    for _ in range(slices_before):
        one_slice()
    api.ok("POST", "/v1/redactions", {"user_id": "ann", "text": "okapi"})
    api.ok("POST", "/v1/redactions", {"all_users": True, "text": "WOMBAT"})
    assert counts(finished(api, reply)) == (6, 0, 0)
    assert {text.partition(" number")[0] for text in api.listed(user_id="ann")} == {"[redacted] [redacted]"}
    assert {text.partition(" number")[0] for text in api.listed(user_id="bob")} == {"OKAPI [redacted]"}
    assert counts(imported(api, file)) == (0, 6, 0) and not tables_with("WOMBAT")


def test_a_redaction_overtakes_a_batch_of_messages_that_was_read_before_it(api, acme, monkeypatch):
    reply = upload(api, "role,content,note\nuser,My locker is OKAPI-1.,OKAPI-1\n", user_id="ann").json()
    redact = partial(api.ok, "POST", "/v1/redactions", {"user_id": "ann", "text": "OKAPI-1"})
    with meanwhile(monkeypatch, Writer, "prepare", redact):
        assert counts(finished(api, reply)) == (1, 0, 0)
    assert not tables_with("OKAPI")


def test_a_redaction_reaches_a_tenants_export_on_its_way_in(api, other_api):
    Talk(other_api, "ann").say("My locker is OKAPI-1. I live in Leeds.")
    other_api.remember("Bob saw a WOMBAT", "bob")
    archive = other_api.get(finished(other_api, other_api.ok("POST", "/v1/exports", {}))["download_url"]).content
    other_api.finish(other_api.ok("POST", "/v1/erasures", {"user_id": "ann"}))
    reply = upload(api, archive, "export.zip").json()
    for text in ("OKAPI-1", "WOMBAT"):
        api.ok("POST", "/v1/redactions", {"user_id": "ann", "text": text})
    assert finished(api, reply)["failed"] == 0 and not tables_with("OKAPI")
    assert "Leeds" in api.recall("where do I live", "ann")[0] and api.listed(user_id="bob") == ["Bob saw a WOMBAT"]
    assert api.ok("GET", "/v1/audit/verify")["valid"]


def test_a_tenants_export_is_masked_by_the_policy_of_the_tenant_that_takes_it(api, other_api):
    Talk(other_api, "ann").say("My email is okapi.ann@example.com. My locker is 7719. I live in Leeds.")
    archive = other_api.get(finished(other_api, other_api.ok("POST", "/v1/exports", {}))["download_url"]).content
    other_api.finish(other_api.ok("POST", "/v1/erasures", {"user_id": "ann"}))
    api.ok("PATCH", "/v1/settings", {"personal_data": {"email": "mask"}})
    assert imported(api, archive, "export.zip")["failed"] == 0 and not tables_with("okapi")
    (locker,) = [one for one in api.ok("GET", "/v1/memories")["items"] if "7719" in one["content"]]
    api.ok("DELETE", f"/v1/memories/{locker['memory_id']}")
    (said,) = api.recall("locker in Leeds", "ann", include=["messages"])
    assert "7719" not in said and "[EMAIL]" in said and "I live in Leeds." in said


def test_importing_a_file_again_does_not_bring_back_an_erased_session(api):
    file = "session_id,role,content\ns1,user,My locker is OKAPI-1.\ns2,user,I live in Leeds.\n"
    imported(api, file, user_id="ann")
    api.ok("DELETE", "/v1/sessions/s1?user_id=ann")
    assert counts(imported(api, f"{file}s2,user,I keep bees.\n", user_id="ann")) == (1, 2, 0)
    assert not tables_with("OKAPI")


def test_a_session_that_is_erased_midway_is_not_imported_further(api, small_slices):
    rows = "".join(f"s1,user,Locker OKAPI-{number} is mine.\n" for number in range(4))
    reply = upload(api, f"session_id,role,content\n{rows}s2,user,I live in Leeds.\n", user_id="ann").json()
    one_slice()
    api.ok("DELETE", "/v1/sessions/s1?user_id=ann")
    assert finished(api, reply)["skipped_by_reason"] == {"session_erased": 2}
    assert not tables_with("OKAPI") and tables_with("Leeds")
