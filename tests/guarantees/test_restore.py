"""Back up, erase, restore: what was erased is still gone, and everyone else is whole."""

import shutil
from contextlib import contextmanager
from datetime import timedelta
from io import StringIO

import pytest
from allauth.mfa.models import Authenticator
from django.contrib.sessions.models import Session
from django.core.management import call_command
from django.db import connection
from django.test import Client

from audit.actor import COMMAND
from audit.files import file_names
from memories.privacy.purge import Purged
from memories.recall import flush_recalls
from memoryhub.backup.archive import Archive
from memoryhub.backup.create import create_backup
from memoryhub.backup.repair import catch_up_with_ledger
from memoryhub.backup.restore import NOTE, check_backup, load_backup
from memoryhub.management.commands import restore
from memoryhub.runtime.errors import StartupError
from memoryhub.runtime.migrations import prepare_database
from tenants.invitations import invite
from tenants.jobs.routines import start_due
from tenants.keys import authenticate, revoke_key, rotate_key
from tenants.models import Tenant
from tenants.provision import create_tenant, delete_tenant, suspend_tenant
from tenants.staff import create_staff, remove_member, reset_password, set_role
from tests.fixtures.api import run_jobs
from tests.fixtures.conversations import Talk
from tests.fixtures.documents import sent
from tests.fixtures.traces import files_with, tables_with


@pytest.fixture
def restore_point(tmp_path):
    """A block that starts with a backup, and ends by restoring it."""

    @contextmanager
    def block():
        create_backup(tmp_path / "backup", None)
        yield
        flush_recalls()
        with (tmp_path / "backup").open("rb") as file:
            load_backup(Archive(file), None)
        prepare_database()

    return block


def put_state(talk, state):
    talk.api.ok("PUT", f"{talk.path}/state", {"state": state}, params={"user_id": talk.user_id})


def test_every_kind_of_erasure_is_repeated_before_anything_is_served(api, other_api, client_for, settings, tmp_path):
    doomed = create_tenant(COMMAND, "doomed")
    client_for(doomed).remember("OKAPI of a deleted tenant")
    other_api.remember("Another tenant's")
    bob, visitor, carol = Talk(api, "bob"), Talk(api, "visitor"), Talk(api, "carol")
    api.remember("OKAPI-1 is Alice's")
    visitor.say("My badge is OKAPI-2.")
    _, message_id, _ = bob.say(
        "My locker code is OKAPI-3. I live in Leeds.", "OKAPI-4", "Codes OKAPI-5 and OKAPI-6 work"
    )
    Talk(api, "bob", "s2").say("My bike is OKAPI-7.")
    put_state(bob, {"step": 1, "code": "OKAPI-5"})
    put_state(carol, {"code": "OKAPI-8"})
    api.remember("Carol knows OKAPI-9, at okapi@example.com", "carol")
    create_backup(tmp_path / "backup", None)

    api.remember("Written after the backup", "bob")
    api.finish(api.ok("POST", "/v1/users/merge", {"from_user_id": "visitor", "user_id": "alice"}))
    api.finish(api.ok("POST", "/v1/erasures", {"user_id": "alice"}))
    # The judge may take the next message for a correction of this code.
    pages = (api.ok("GET", f"/v1/memories?status={status}")["items"] for status in ("active", "superseded"))
    (locker,) = [one for page in pages for one in page if "OKAPI-3" in one["content"]]
    api.ok("DELETE", f"/v1/memories/{locker['memory_id']}?permanent=true")
    api.ok("DELETE", f"/v1/messages/{message_id}")
    api.ok("DELETE", "/v1/sessions/s2?user_id=bob")
    # By the time of the redactions, one state has lost its copy and the other has moved it.
    put_state(bob, {"step": 2})
    put_state(carol, {"a": "b", "later": "see OKAPI-8"})
    for user_id, text in (("bob", "OKAPI-5"), ("bob", "OKAPI-6"), ("carol", "OKAPI-8")):
        api.ok("POST", "/v1/redactions", {"user_id": user_id, "text": text})
    api.finish(api.ok("POST", "/v1/redactions", {"all_users": True, "text": "OKAPI-9"}))
    api.ok("PATCH", "/v1/settings", {"personal_data": {"email": "mask"}})
    api.finish(api.ok("POST", "/v1/redactions/policy", {}))
    delete_tenant(COMMAND, doomed)
    assert api.ok("GET", "/v1/audit/verify")["valid"]
    assert not tables_with("OKAPI") and not files_with("OKAPI", settings.MEMORYHUB_HOME / "storage")
    flush_recalls()

    with (tmp_path / "backup").open("rb") as file:
        load_backup(Archive(file), None)
    # The restore command is cut off here. Whatever starts next finishes its work.
    assert tables_with("OKAPI")
    prepare_database()

    assert not tables_with("OKAPI")
    run_jobs()
    assert not tables_with("OKAPI") and not Tenant.objects.filter(slug="doomed").exists()
    said = [message["content"] for message in bob.get("/messages")["items"]]
    assert "I live in Leeds." in said[0] and said[1:] == ["Codes [redacted] and [redacted] work"]
    assert bob.get("/state")["state"] == {"step": 1, "code": "[redacted]"}
    assert api.listed(user_id="carol") == ["Carol knows [redacted], at [EMAIL]"]
    assert "Leeds" in api.recall("where do I live", "bob")[0]
    assert other_api.listed() == ["Another tenant's"]
    assert api.ok("GET", "/v1/audit/verify")["valid"] and other_api.ok("GET", "/v1/audit/verify")["valid"]


def test_a_restore_without_the_ledger_is_refused_unless_forced(db, settings, tmp_path):
    create_backup(tmp_path / "backup", None)
    with (tmp_path / "backup").open("rb") as file:
        archive = Archive(file)
        check_backup(archive, None, force=False)
        shutil.rmtree(settings.MEMORYHUB_HOME / "storage/ledger")
        with pytest.raises(StartupError, match="ledger"):
            check_backup(archive, None, force=False)
        check_backup(archive, None, force=True)


def test_what_is_erased_after_a_merge_stays_gone_from_a_backup_made_before_it(api, restore_point):
    for user_id in ("visitor", "phone", "alice"):
        Talk(api, user_id, "chat").say(f"My badge is OKAPI-{len(user_id)}{user_id[0]}.")
        api.remember("The shed code is OKAPI-1", user_id)
    Talk(api, "visitor", "only-theirs").say("My bike is OKAPI-2.")
    put_state(Talk(api, "visitor", "chat"), {"code": "OKAPI-3"})
    put_state(Talk(api, "visitor", "form"), {"code": "OKAPI-4"})
    put_state(Talk(api, "alice", "form"), {"step": 1})
    api.remember("My locker is OKAPI-5.", "visitor")
    (message_id,) = Talk(api, "alice", "locker").say("My locker is OKAPI-5.")
    api.remember("Written for a session to come, OKAPI-6", "visitor", session_id="later")
    Talk(api, "visitor", "kept").say("I live in Leeds.")
    [document_id] = sent(api, "The gate code is OKAPI-7.", "OKAPI-7.md", user_id="visitor")["document_ids"]

    with restore_point():
        for session_id in ("only-theirs", "later"):
            Talk(api, "alice", session_id).say("Hello")
        for source, target in (("visitor", "phone"), ("phone", "alice")):
            api.finish(api.ok("POST", "/v1/users/merge", {"from_user_id": source, "user_id": target}))
        for session_id in ("chat", "only-theirs", "later"):
            api.ok("DELETE", f"/v1/sessions/{session_id}?user_id=alice")
        (shed,) = [one for one in api.ok("GET", "/v1/memories")["items"] if "shed" in one["content"]]
        api.ok("DELETE", f"/v1/memories/{shed['memory_id']}?permanent=true")
        api.ok("DELETE", f"/v1/messages/{message_id}")
        api.ok("DELETE", f"/v1/documents/{document_id}")
        api.ok("POST", "/v1/redactions", {"user_id": "alice", "text": "OKAPI-4"})
        assert not tables_with("OKAPI")

    assert [number for number in range(1, 8) if tables_with(f"OKAPI-{number}")] == []
    assert api.listed(user_id="visitor") == ["I live in Leeds."]
    assert api.ok("GET", "/v1/audit/verify")["valid"]


def test_rights_that_were_withdrawn_and_restrictions_that_were_changed_stay_so(api, client_for, acme, restore_point):
    revoked, rotated = client_for(acme), client_for(acme)
    for user_id in ("visitor", "bob", "carol"):
        api.remember("Rides a cargo bike", user_id)
    api.ok("POST", "/v1/users/restrictions", {"user_id": "carol", "paused": True, "hold": True})
    api.ok("PUT", "/v1/teams/ops/members", {"user_ids": ["visitor", "carol"]})
    leaver, lowered, raised = (create_staff(COMMAND, acme, f"{name}@example.com", "editor")[0] for name in "abc")

    with restore_point():
        revoke_key(COMMAND, acme, authenticate(revoked.key).id)
        rotate_key(COMMAND, acme, authenticate(rotated.key).id, timedelta(0))
        api.finish(api.ok("POST", "/v1/users/merge", {"from_user_id": "visitor", "user_id": "alice"}))
        api.ok("PUT", "/v1/teams/ops/members", {"user_ids": ["carol"]})
        remove_member(COMMAND, acme, leaver)
        set_role(COMMAND, acme, lowered, "auditor")
        set_role(COMMAND, acme, raised, "owner")
        for user_id, change in (("alice", {"hold": True}), ("bob", {"paused": True}), ("carol", {"hold": False})):
            api.ok("POST", "/v1/users/restrictions", {"user_id": user_id, **change})

    assert [client.get("/v1/memories").status_code for client in (revoked, rotated, api)] == [401, 401, 200]
    names = [user["user_id"] for user in api.ok("GET", "/v1/users")["items"]]
    shown = [api.ok("POST", "/v1/users/restrictions", {"user_id": name}) for name in names]
    users = {user["user_id"]: (user["paused"], user["hold"]) for user in shown}
    assert users == {"visitor": (False, True), "bob": (True, False), "carol": (True, False)}
    assert api.ok("GET", "/v1/teams/ops/members")["user_ids"] == ["carol"]
    assert dict(acme.memberships.values_list("user", "role")) == {lowered.pk: "auditor", raised.pk: "editor"}


def test_a_key_is_revoked_and_a_hold_placed_even_if_the_ledger_cannot_be_written(api, client_for, acme, monkeypatch):
    def fail(*_):
        raise OSError

    monkeypatch.setattr("audit.files.write_json", fail)
    revoked = client_for(acme)
    revoke_key(COMMAND, acme, authenticate(revoked.key).id)
    assert revoked.get("/v1/memories").status_code == 401
    assert api.ok("POST", "/v1/users/restrictions", {"user_id": "alice", "hold": True})["hold"]
    monkeypatch.undo()
    start_due()
    run_jobs()
    assert len(file_names(f"ledger/{acme.id}")) == 2


@pytest.mark.parametrize("stale", ["ledger", "."], ids=["known_to_the_checkpoints", "known_to_the_database"])
def test_a_stale_ledger_brings_nobody_back(api, client_for, settings, tmp_path, monkeypatch, stale):
    folder = settings.MEMORYHUB_HOME / "storage" / stale
    doomed = create_tenant(COMMAND, "doomed")
    client_for(doomed).remember("OKAPI of a deleted tenant")
    api.remember("OKAPI-1 is Alice's")
    api.remember("Bob knows OKAPI-2", "bob")
    create_backup(tmp_path / "backup", None)
    shutil.copytree(folder, tmp_path / "copy")
    api.finish(api.ok("POST", "/v1/erasures", {"user_id": "alice"}))
    api.ok("POST", "/v1/redactions", {"user_id": "bob", "text": "OKAPI-2"})
    delete_tenant(COMMAND, doomed)
    shutil.rmtree(folder.resolve())
    shutil.copytree(tmp_path / "copy", folder)
    monkeypatch.setattr(restore, "other_sessions", lambda: 0)
    monkeypatch.setattr(restore, "purge", lambda *_: Purged())
    monkeypatch.setattr(restore, "has_installation", lambda: stale == ".")

    call_command("restore", tmp_path / "backup", yes=True, stdout=StringIO(), stderr=(said := StringIO()))

    assert not tables_with("OKAPI") and api.listed() == ["Bob knows [redacted]"]
    assert ("lacked 3 entries" if stale == "." else "Its last entry is of") in said.getvalue()


def test_credentials_suspensions_safeguards_and_deletions_stay_as_they_last_were(
    api, acme, globex, receiver, settings, restore_point
):
    settings.MEMORYHUB_OUTBOUND_ALLOW = ["127.0.0.1"]
    (lost_phone, old_password), (enrolled, _) = (create_staff(COMMAND, acme, f"{n}@example.com", "owner") for n in "ab")
    Authenticator.objects.create(user=lost_phone, type="totp", data={"secret": "lost"})
    Client().force_login(enrolled)
    hooks = [api.ok("POST", "/v1/webhooks", {"url": receiver.url})["webhook_id"] for _ in range(3)]
    Talk(api, "bob").say("My locker code is 7719. I live in Leeds.")
    (locker,) = [one for one in api.ok("GET", "/v1/memories")["items"] if "7719" in one["content"]]
    undeleted = api.remember("Keeps bees", "bob")
    for name in "cd":
        invite(COMMAND, acme, f"{name}@example.com", "owner")

    with restore_point():
        new_password = reset_password(COMMAND, lost_phone)
        Authenticator.objects.create(user=enrolled, type="totp", data={"secret": "new"})
        suspend_tenant(COMMAND, globex)
        invite(COMMAND, acme, "c@example.com", "auditor")
        api.ok("PATCH", "/v1/settings", {"personal_data": {"email": "reject"}, "retention": {"messages_days": 0}})
        api.ok("DELETE", f"/v1/webhooks/{hooks[0]}")
        api.ok("POST", f"/v1/webhooks/{hooks[1]}/rotate", {})
        for memory in (locker, undeleted):
            api.ok("DELETE", f"/v1/memories/{memory['memory_id']}")
        api.ok("POST", f"/v1/memories/{undeleted['memory_id']}/restore", {})
        assert not files_with("secret", settings.MEMORYHUB_HOME / "storage")

    lost_phone.refresh_from_db()
    assert lost_phone.check_password(new_password) and not lost_phone.check_password(old_password)
    assert list(Authenticator.objects.values_list("user", "data")) == [(enrolled.pk, {"secret": "new"})]
    assert Tenant.objects.get(slug="globex").suspended and not Session.objects.exists()
    assert [each.email for each in acme.invitations.all()] == ["d@example.com"]
    policies = api.ok("GET", "/v1/settings")
    assert (policies["personal_data"]["email"], policies["retention"]["messages_days"]) == ("reject", None)
    listed = {hook["webhook_id"]: hook["enabled"] for hook in api.ok("GET", "/v1/webhooks")["items"]}
    assert listed == {hooks[1]: False, hooks[2]: True}
    assert "7719" not in str(api.recall("locker code", "bob")) and "Keeps bees" in api.listed()


def test_under_another_secret_key_an_account_that_has_changed_is_locked(acme, settings, restore_point):
    (changed, _), (kept, password) = (create_staff(COMMAND, acme, f"{n}@example.com", "owner") for n in "ab")
    with restore_point():
        reset_password(COMMAND, changed)
        settings.SECRET_KEY = "another"
    changed.refresh_from_db(), kept.refresh_from_db()
    assert not changed.has_usable_password() and kept.check_password(password)


def test_a_database_put_back_by_other_means_catches_up_at_the_next_start(api, tmp_path):
    api.remember("OKAPI-1 is Alice's")
    create_backup(tmp_path / "snapshot", None)
    api.finish(api.ok("POST", "/v1/erasures", {"user_id": "alice"}))
    with (tmp_path / "snapshot").open("rb") as file:
        load_backup(Archive(file), None)
    with connection.cursor() as cursor:
        cursor.execute(f"DROP TABLE {NOTE}")
    assert tables_with("OKAPI")
    catch_up_with_ledger()
    assert not tables_with("OKAPI")
