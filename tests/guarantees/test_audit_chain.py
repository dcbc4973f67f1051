"""Every change is on a chain that holds no content, that the database protects, and that shows any tampering."""

import io

import pytest
from django.core.management import CommandError, call_command
from django.db import DatabaseError, connection, transaction

from audit import chain
from audit.actor import COMMAND
from audit.log import audited
from audit.models import Event
from tests.fixtures.racing import at_once

TAMPERINGS = {
    "edit": "UPDATE audit_event SET action = 'memory.deleted' WHERE seq = 3",
    "edit details": """UPDATE audit_event SET details = details || '{"version": 7}' WHERE seq = 3""",
    "drop": "DELETE FROM audit_event WHERE seq = 3",
    "drop the first": "DELETE FROM audit_event WHERE seq = 1",
    "drop the last": "DELETE FROM audit_event WHERE seq = 5",
    "drop all": "TRUNCATE audit_event",
    "reorder": """UPDATE audit_event SET seq = seq - 7 WHERE seq IN (3, 4);
        UPDATE audit_event SET seq = -seq WHERE seq < 0""",
}


@pytest.fixture
def five_events(api, in_acme):
    for number in range(4):
        api.remember(f"The shed code is ZEBRA-{number}", "alice@example.com", reason="Told on the phone")


def behind_the_triggers(sql):
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(f"SET LOCAL session_replication_role = replica; {sql}")


def test_an_untouched_chain_verifies(api, five_events):
    assert api.ok("GET", "/v1/audit/verify").items() >= {"valid": True, "events": 5}.items()
    out = io.StringIO()
    call_command("audit", "verify", stdout=out)
    assert "acme: valid, 5 events" in out.getvalue()


@pytest.mark.parametrize("sql", TAMPERINGS.values(), ids=TAMPERINGS)
def test_tampering_is_refused_and_caught_if_forced(api, five_events, sql):
    with pytest.raises(DatabaseError, match="append-only"), connection.cursor() as cursor:
        cursor.execute(sql)
    behind_the_triggers(sql)
    assert api.ok("GET", "/v1/audit/verify")["valid"] is False
    with pytest.raises(CommandError):
        call_command("audit", "verify", stdout=io.StringIO())


def test_a_rewritten_version_is_caught(api, five_events):
    behind_the_triggers("UPDATE memories_version SET content = 'Something else' WHERE content LIKE '%-2'")
    assert "Version 1 of memory" in api.ok("GET", "/v1/audit/verify")["problem"]


def test_events_hold_no_content(api, five_events):
    events = api.get("/v1/audit").text.lower()
    assert "memory.created" in events
    assert not [word for word in ("zebra", "alice", "phone") if word in events]
    with pytest.raises(TypeError), audited(COMMAND) as log:
        log.add("memory.created", note="Free text")


def test_a_change_whose_event_cannot_be_written_is_undone(api, monkeypatch):
    def fail(events):
        raise DatabaseError

    monkeypatch.setattr(chain, "append", fail)
    assert api.post("/v1/memories", json={"content": "Lost?", "user_id": "alice"}).status_code == 500
    assert api.listed() == []


def test_a_rolled_back_part_leaves_no_event(in_acme):
    with audited(COMMAND) as log:
        log.add("test.kept")
        with pytest.raises(ZeroDivisionError), audited(COMMAND) as inner:
            inner.add("test.undone")
            inner.flush()
            raise ZeroDivisionError
    assert [event.action for event in Event.objects.all()] == ["test.kept"]
    assert chain.verify_chain().valid


def test_concurrent_writers_make_one_gapless_chain(api):
    at_once([lambda n=n: [api.remember(f"Note {i}", f"user-{n}") for i in range(4)] for n in range(8)])
    assert api.ok("GET", "/v1/audit/verify").items() >= {"valid": True, "events": 33}.items()
