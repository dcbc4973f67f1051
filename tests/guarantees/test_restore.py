"""Back up, erase, restore: what was erased is still gone, and everyone else is whole."""

import shutil

import pytest

from audit.actor import COMMAND
from memories.recall import flush_recalls
from memoryhub.backup.archive import Archive
from memoryhub.backup.create import create_backup
from memoryhub.backup.restore import check_backup, load_backup
from memoryhub.runtime.errors import StartupError
from memoryhub.runtime.migrations import prepare_database
from tenants.models import Tenant
from tenants.provision import create_tenant, delete_tenant
from tests.fixtures.api import run_jobs
from tests.fixtures.conversations import Talk
from tests.fixtures.traces import files_with, tables_with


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
    (locker,) = [one for one in api.ok("GET", "/v1/memories")["items"] if "OKAPI-3" in one["content"]]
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
