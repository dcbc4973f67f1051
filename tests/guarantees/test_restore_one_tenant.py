"""One tenant goes back to a backup beside a running server. What it erased stays gone, and no other tenant changes."""

from io import StringIO

import pytest
from django.core.management import call_command

from audit.actor import COMMAND
from memories.recall import flush_recalls
from memoryhub.backup.archive import Archive
from memoryhub.backup.create import create_backup
from memoryhub.backup.one_tenant import load_tenant
from memoryhub.backup.repair import catch_up_with_ledger
from memoryhub.runtime.errors import StartupError
from memoryhub.runtime.migrations import prepare_database
from tenants.errors import Conflict
from tenants.models import OperatorKey
from tenants.operator_keys import revoke_operator_key
from tenants.provision import create_tenant, suspend_tenant
from tests.fixtures.api import run_jobs
from tests.fixtures.conversations import Talk
from tests.fixtures.traces import tables_with


def restore(file, slug):
    call_command("restore", str(file), "--tenant", slug, "--yes", stdout=StringIO())


def test_only_that_tenant_goes_back(api, other_api, client_for, acme, receiver, tmp_path):
    heading = f"\n\\.\n-- Name: x; Type: TABLE; Schema: {acme.schema_name}; Owner: -\n"
    other_api.remember(heading)
    kept = api.remember("The budget is 80,000", "bob")
    api.remember("OKAPI is Alice's")
    Talk(api, "carol").send("I am allergic to peanuts.")
    api.ok("POST", "/v1/webhooks", {"url": receiver.url, "events": ["memory.created"]})
    create_backup(tmp_path / "backup", None)

    api.ok("PATCH", f"/v1/memories/{kept['memory_id']}", {"content": "A mistake"})
    for number in range(12):
        api.remember(f"Mistake number {number}", "bob", dedupe=False)
    api.finish(api.ok("POST", "/v1/erasures", {"user_id": "alice"}))
    other_api.remember("Written later")
    assert api.ok("GET", "/v1/audit/verify")["valid"]
    others_log, newer_key = other_api.ok("GET", "/v1/audit"), client_for(acme)
    restore(tmp_path / "backup", "acme")

    assert newer_key.listed(user_id="bob") == ["The budget is 80,000"] and not tables_with("OKAPI")
    assert other_api.listed() == ["Written later", heading] and other_api.ok("GET", "/v1/audit") == others_log
    assert api.ok("GET", "/v1/audit/verify")["valid"]
    new = api.remember("The budget is 90,000", "dave")
    run_jobs(hurry=True)
    assert "peanuts" in api.listed(user_id="carol")[0]
    assert any(new["memory_id"].encode() in body for _, body in receiver.requests)

    create_tenant(COMMAND, "newer")
    with pytest.raises(StartupError, match="does not hold the tenant newer"):
        restore(tmp_path / "backup", "newer")


def test_a_tenant_stays_closed_until_a_restore_that_was_cut_short_is_finished(api, other_api, acme, tmp_path):
    api.remember("OKAPI is Alice's")
    Talk(api, "bob").send("Hello")
    create_backup(tmp_path / "backup", None)
    api.finish(api.ok("POST", "/v1/erasures", {"user_id": "alice"}))
    flush_recalls()
    with (tmp_path / "backup").open("rb") as file:
        load_tenant(Archive(file), None, acme)

    run_jobs()
    assert tables_with("OKAPI") and acme.jobs.filter(status="queued").exists()
    assert [client.get("/v1/memories").status_code for client in (api, other_api)] == [503, 200]
    with pytest.raises(Conflict):
        suspend_tenant(COMMAND, acme, suspended=False)
    prepare_database()
    assert api.listed() == [] and not tables_with("OKAPI")


def test_a_revoked_operator_key_does_not_come_back_with_the_database(operator):
    revoke_operator_key(COMMAND, OperatorKey.objects.get().id)
    OperatorKey.objects.update(revoked_at=None)
    catch_up_with_ledger()
    assert operator.get("/v1/tenants").status_code == 401
