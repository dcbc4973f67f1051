import json
from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import call_command
from django.utils import timezone

from tenants.jobs.routines import start_due
from tests.fixtures.api import run_jobs
from tests.fixtures.documents import sent
from tests.fixtures.upkeep import reread, run_upkeep, steps_of

pytestmark = pytest.mark.usefixtures("thinning")


def set_policy(api, **policy):
    api.ok("PATCH", "/v1/settings", {"upkeep": policy})


def test_a_minor_memory_fades_at_its_types_pace_and_an_important_one_never(api, wait_days):
    api.remember("Return the ladder", memory_type="task", importance=0.2)
    api.remember("Likes the window open", memory_type="preference", importance=0.2)
    api.remember("Renew the visa", memory_type="task", importance=0.9)
    api.remember("Feed the newts", memory_type="task", importance=0, pinned=True)
    api.remember("Page 12", memory_type="task", importance=0, key="bookmark")
    assert run_upkeep(api) == {"examined": 5}
    wait_days(100)
    assert run_upkeep(api) == {"examined": 1, "faded": 1}
    assert api.listed(status="archived") == ["Return the ladder"]
    assert "Return the ladder" not in api.recall("ladder")
    wait_days(3000)
    run_upkeep(api)
    assert sorted(api.listed()) == ["Feed the newts", "Page 12", "Renew the visa"]


def test_recall_and_helpful_feedback_keep_a_memory(api, wait_days):
    minor = {"memory_type": "task", "importance": 0.2}
    api.remember("Oil the gate hinge", **minor)
    praised = api.remember("Descale the kettle", **minor)
    api.remember("Return the ladder", **minor)
    wait_days(50)
    assert api.recall("gate hinge", top_k=1) == ["Oil the gate hinge"]
    api.ok("POST", f"/v1/memories/{praised['memory_id']}/feedback", {"signal": "helpful"})
    wait_days(50)
    run_upkeep(api)
    assert api.listed(status="archived") == ["Return the ladder"]


def test_being_marked_wrong_weakens_a_memory(api):
    memory = api.remember("The depot opens at nine")
    run_upkeep(api)
    for _ in range(3):
        api.ok("POST", f"/v1/memories/{memory['memory_id']}/feedback", {"signal": "wrong"})
    assert run_upkeep(api)["faded"] == 1


def test_expiry_trashes_all_but_the_pinned_and_the_held(api, wait_days):
    soon = {"expires_at": (timezone.now() + timedelta(days=1)).isoformat()}
    plain, pinned = api.remember("Gate code is blue", **soon), api.remember("Bay is red", pinned=True, **soon)
    held = api.remember("Parked on the roof", user_id="bob", **soon)
    api.ok("POST", "/v1/users/restrictions", {"user_id": "bob", "hold": True})
    assert "expired" not in run_upkeep(api)
    wait_days(2)
    assert run_upkeep(api)["expired"] == 1
    assert [reread(api, each)["status"] for each in (plain, pinned, held)] == ["deleted", "active", "active"]
    api.ok("POST", "/v1/users/restrictions", {"user_id": "bob", "hold": False})
    wait_days(2)
    assert run_upkeep(api)["expired"] == 1


def test_an_archived_memory_is_kept_for_its_types_retention(api, wait_days):
    set_policy(api, retention_days={"task": 730})
    task = api.remember("Return the ladder", memory_type="task", importance=0)
    fact = api.remember("The ladder is oak", memory_type="fact", importance=0)
    wait_days(1000)
    assert run_upkeep(api)["faded"] == 2
    wait_days(731)
    run_upkeep(api)
    assert [reread(api, each)["status"] for each in (task, fact)] == ["deleted", "archived"]


def test_the_cap_archives_the_least_valuable_and_the_preview_foretells_it(api, wait_days):
    api.remember("Allergic to penicillin", importance=0.9)
    api.remember("Pinned trifle", importance=0, pinned=True)
    wait_days(300)
    for content, importance in (("Saw a heron", 0.1), ("Owns a canoe", 0.6), ("It rained", 0.2)):
        api.remember(content, importance=importance)
    api.remember("Saw a stoat", user_id="bob", importance=0.1)
    run_upkeep(api)

    seen = api.ok("POST", "/v1/upkeep/preview", {"policy": {"max_memories_per_user": 3}})
    assert seen["counts"] == {"expire": 0, "fade": 0, "cap": 2, "distil": 0}
    assert api.listed(status="archived") == []

    set_policy(api, max_memories_per_user=3)
    assert run_upkeep(api)["capped"] == 2
    assert sorted(api.listed(status="archived")) == sorted(each["content"] for each in seen["examples"])
    assert sorted(api.listed(status="archived")) == ["It rained", "Saw a heron"]


def test_the_cap_leaves_a_documents_passages(api):
    sent(api, "# Leave\nStaff get 20 days.\n# Parking\nThe garage opens at six.", "handbook.md", user_id="alice")
    api.remember("Saw a heron")
    set_policy(api, max_memories_per_user=1)
    run_upkeep(api)
    assert api.listed(status="archived") == ["Saw a heron"]


def test_a_bad_policy_is_refused_by_name(api):
    reply = api.post("/v1/upkeep/preview", json={"policy": {"half_life_days": {"event": 0}}})
    assert (reply.status_code, reply.json()["detail"].split(":")[0]) == (400, "policy.half_life_days.event")


def test_a_run_reads_only_what_changed(api):
    items = [{"user_id": "alice", "content": f"Crate {number} is in the loft"} for number in range(120)]
    first = api.ok("POST", "/v1/memories/batch", {"items": items})["items"][0]
    assert run_upkeep(api) == {"examined": 120}
    assert run_upkeep(api) == {}
    api.ok("PATCH", f"/v1/memories/{first['memory_id']}", {"importance": 0.7})
    assert run_upkeep(api) == {"examined": 1}


def test_fading_is_audited_and_can_be_undone_once(api, other_api, client_for, acme, wait_days):
    memory = api.remember("Return the ladder", memory_type="task", importance=0.1)
    wait_days(100)
    run_upkeep(api)
    [step] = steps_of(api, user_id="alice")
    assert (step["kind"], step["memory_ids"]) == ("fade", [memory["memory_id"]])
    events = api.ok("GET", "/v1/audit", params={"memory_id": memory["memory_id"]})["items"]
    assert "memory.archived" in [event["action"] for event in events]

    undo, writer = f"/v1/upkeep/steps/{step['step_id']}/undo", client_for(acme, ["read", "write"])
    assert steps_of(other_api) == []
    assert [client.post(undo).status_code for client in (other_api, writer, api, api)] == [404, 403, 200, 409]
    assert writer.post("/v1/memories/archive").status_code == 403
    run_upkeep(api)
    assert api.recall("ladder") == ["Return the ladder"]


def test_the_schedule_and_the_command_both_run_it(api, other_api, wait_days):
    api.remember("Return the ladder", memory_type="task", importance=0)
    wait_days(100)
    start_due()
    run_jobs()
    assert api.listed() == []

    other_api.remember("Return the saw", memory_type="task", importance=0)
    wait_days(100)
    call_command("upkeep", json=True, stdout=(printed := StringIO()))
    assert json.loads(printed.getvalue())["tenants"]["globex"]["faded"] == 1
