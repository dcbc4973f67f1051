"""A chain that is cut short, or rewritten with fresh hashes, is caught; an export of it verifies with no database."""

import json

import pytest
from django.core.management import CommandError, call_command
from django.db import connection, transaction

from audit.chain import hash_of, record_of, verify_chain
from audit.models import Event, Head
from tenants.jobs.routines import start_due
from tests.fixtures.api import run_jobs


@pytest.fixture
def signed(api, in_acme):
    """A short chain, signed by the routine that does so."""
    for name in ("one", "two", "three"):
        api.ok("POST", "/v1/users/restrictions", {"user_id": name, "paused": True})
    start_due()
    run_jobs()


def as_superuser(change):
    """Go round the log's triggers, and leave the head on the last event, as a careful forger would."""
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET LOCAL session_replication_role = replica")
        change()
        last = Event.objects.last()
        Head.objects.update(seq=last.seq, hash=last.hash)
    assert verify_chain().valid


def test_truncation_is_caught_even_after_the_chain_has_grown_again(api, signed):
    as_superuser(lambda: Event.objects.filter(seq__gt=2).delete())
    assert "cut short" in api.ok("GET", "/v1/audit/verify")["problem"]
    for number in range(5):
        api.ok("POST", "/v1/users/restrictions", {"user_id": f"later {number}", "paused": True})
    with pytest.raises(CommandError, match="rewritten"):
        call_command("audit", "checkpoint")
    assert not api.ok("GET", "/v1/audit/verify")["valid"]


def test_rewriting_with_fresh_hashes_is_caught(api, signed):
    def rewrite():
        previous = Event.objects.get(seq=1).hash
        for event in Event.objects.filter(seq__gt=1):
            event.action, event.previous_hash = "user.resumed", previous
            event.hash = previous = hash_of(record_of(event))
            event.save()

    as_superuser(rewrite)
    assert "rewritten" in api.ok("GET", "/v1/audit/verify")["problem"]


def test_a_changed_checkpoint_is_caught(api, signed, in_acme, settings):
    newest = max((settings.MEMORYHUB_HOME / "storage/checkpoints" / in_acme.schema_name).rglob("*.json"))
    newest.write_text(json.dumps(json.loads(newest.read_text()) | {"seq": 1}))
    assert "can't be trusted" in api.ok("GET", "/v1/audit/verify")["problem"]


def test_an_export_verifies_offline_unless_it_was_touched(signed, tmp_path):
    file = tmp_path / "audit.jsonl"
    call_command("audit", "export", str(file), "--tenant", "acme")
    lines = file.read_text().splitlines()
    file.write_text("\r\n".join(lines), "utf-8-sig")
    call_command("audit", "verify-export", str(file))
    changed = [line.replace("user.paused", "user.resumed") for line in lines]
    for damaged in (lines[:-1], lines[1:], lines[:2] + lines[3:], changed, ["nonsense"], []):
        file.write_text("\n".join(damaged))
        with pytest.raises(CommandError):
            call_command("audit", "verify-export", str(file))
