"""Memories that were written directly, set against the others by the judges."""

from memories.models import Memory
from memories.store.reviews import open_reviews
from tests.fixtures.api import run_jobs


def test_a_write_supersedes_only_when_it_asks_to(api):
    api.remember("I drive a Tesla")
    api.remember("I drive a Tesla", user_id="bob")
    api.remember("I sold the car", user_id="bob")
    api.remember("I sold the car", reconcile=True)
    assert api.listed(user_id="alice") == ["I sold the car"]
    assert len(api.listed(user_id="bob")) == 2


def test_a_repeat_in_other_words_gives_the_memory_that_was_there(api):
    first = api.remember("I like jazz")
    reply = api.post("/v1/memories", json={"user_id": "alice", "content": "I really like jazz", "reconcile": True})
    assert (reply.status_code, reply.json()["memory_id"]) == (200, first["memory_id"])


def test_a_write_that_is_dated_earlier_goes_into_history(api):
    api.remember("I live in Porto")
    late = api.remember("I live in Leeds", valid_from="2020-01-01T00:00:00Z", reconcile=True)
    assert (late["status"], api.listed()) == ("superseded", ["I live in Porto"])


def test_a_memory_of_two_facts_is_not_lost_for_the_sake_of_one(api, in_acme):
    api.remember("I live in Leeds and I am allergic to peanuts")
    api.remember("I live in Porto now", reconcile=True)
    assert len(api.listed()) == 2
    assert open_reviews().exists()


def test_a_bound_key_reconciles_only_with_its_own_agents_memories(api, client_for, acme):
    api.remember("I live in Leeds", agent_id="finance")
    client_for(acme, agent_id="sales").remember("I live in Porto now", reconcile=True)
    assert len(api.listed()) == 2


def test_a_batch_is_reconciled_by_a_job(api):
    items = [{"user_id": "alice", "content": text, "reconcile": True} for text in ("I use Vim", "I switched to Emacs")]
    api.ok("POST", "/v1/memories/batch", {"items": items})
    run_jobs()
    assert api.listed() == ["I switched to Emacs"]


def test_a_merge_leaves_the_later_of_two_homes_and_one_of_two_repeats(api):
    api.remember("I live in Leeds")
    api.remember("I like jazz")
    for content in ("I moved to Porto", "I really like jazz"):
        api.remember(content, user_id="visitor")
    job = api.finish(api.ok("POST", "/v1/users/merge", {"from_user_id": "visitor", "user_id": "alice"}))
    assert job["result"]["memories"] == 2
    assert sorted(api.listed()) == ["I like jazz", "I moved to Porto"]


def test_codes_that_differ_in_case_are_no_repeat(api, talk):
    for code in ("aB3x", "Ab3X"):
        api.remember(f"The invite code is {code}", user_id="bob")
        talk.say(f"My invite code is {code}")
    assert len(api.listed(user_id="bob")) == 2
    assert api.listed(user_id="alice") == ["My invite code is Ab3X"]
    context = str(api.ok("POST", "/v1/context", {"user_id": "bob", "query": "What is the invite code?"}))
    assert "aB3x" in context and "Ab3X" in context
    other = api.remember("The invite code is AB3X", user_id="bob")["memory_id"]
    api.delete(f"/v1/memories/{other}")
    assert api.ok("POST", f"/v1/memories/{other}/restore", {})["status"] == "active"


def test_a_correction_of_a_codes_case_withdraws_the_old_code(api, talk):
    [memory_id] = api.finish(talk.send("My invite code is pQ4r."))["result"]["memory_ids"]
    api.ok("PATCH", f"/v1/memories/{memory_id}", {"content": "My invite code is Pq4R."})
    context = str(api.ok("POST", "/v1/context", {"user_id": "alice", "query": "What is my invite code?"}))
    assert "Pq4R" in context and "pQ4r" not in context


def test_written_and_edited_memories_get_a_kind_and_a_topic(api, in_acme):
    memory = api.remember("Sesame gives me anaphylaxis")
    run_jobs()
    assert Memory.objects.values_list("kind", "topic").get() == ("health", "health")
    api.ok("PATCH", f"/v1/memories/{memory['memory_id']}", {"content": "Always answer in Chinese"})
    run_jobs()
    assert Memory.objects.get().kind == "instruction"
