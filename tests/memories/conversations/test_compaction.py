"""Summaries: when they are made, what survives in them, and what must leave them."""

import json
from datetime import timedelta
from itertools import product

import pytest
from django.utils import timezone

from memories.models import Session
from tenants.jobs import enqueue
from tests.fixtures.api import run_jobs
from tests.fixtures.conversations import Talk

OPENING = [
    "Help me plan the launch party for our new bakery.",
    "From now on, keep every answer under 80 words.",
    "Our budget is 4500 pounds. I need to call Priya Nair about the flowers.",
]


def reply(text):
    return {"role": "assistant", "content": text}


def summary_text(talk):
    return json.dumps(talk.get()["summary"], ensure_ascii=False)


def memory_with(api, part):
    listed = api.ok("GET", "/v1/memories")["items"]
    return next(one for one in listed if part in one["content"] and one["memory_type"] != "summary")


def test_a_summary_has_four_sections_and_the_messages_stay(talk, api):
    talk.say(*OPENING, reply("Gladly. " * 80), "ok thanks")
    before = talk.get()
    assert before["summary"] == {"goal": "", "confirmed": [], "todos": [], "preferences": []}
    talk.compact()
    after = talk.get()
    wanted = {"goal": "launch party", "confirmed": "4500", "todos": "Priya Nair", "preferences": "under 80 words"}
    assert all(part in str(after["summary"][section]) for section, part in wanted.items()), after["summary"]
    assert "thanks" not in str(after["summary"])
    assert after["token_count"] < before["token_count"] == after["total_tokens"]
    assert OPENING[0] in api.recall("bakery launch party", include=["messages"])


@pytest.mark.parametrize("policy", [{"compact_after_turns": 4}, {"compact_after_tokens": 100}])
def test_either_threshold_starts_compaction(talk, api, policy):
    api.ok("PATCH", "/v1/settings", {"conversations": policy})
    talk.say(*OPENING)
    assert "4500" not in summary_text(talk)
    talk.say("Well? " * 30)
    assert "4500" in summary_text(talk)


def test_names_numbers_and_instructions_outlast_many_rounds(talk):
    talk.say(*OPENING)
    for place in ("river", "harbour", "market"):
        things = product(("red", "blue", "green", "grey"), ("door", "boat", "stall", "bench", "lamp"))
        talk.say(*(f"I like the {colour} {thing} by the {place}." for colour, thing in things))
        talk.compact()
    assert all(part in summary_text(talk) for part in ("4500", "Priya Nair", "under 80 words", "launch party"))
    assert len(talk.get()["summary"]["preferences"]) < 60


def test_the_final_summary_becomes_one_memory_that_later_ends_update(talk, api):
    talk.say(*OPENING, namespace="party")
    memory_id = talk.end()["memory_id"]
    assert (talk.get()["status"], talk.end()["memory_id"]) == ("ended", memory_id)
    talk.say("The venue is booked with Halvard Hall for 60 guests.", namespace="party")
    assert talk.get()["status"] == "active"
    talk.end()
    [memory] = api.ok("GET", "/v1/memories", params={"memory_type": "summary"})["items"]
    assert memory.items() >= {"memory_id": memory_id, "namespace": "party", "source_message_ids": []}.items()
    assert "4500" in memory["content"] and "60 guests" in memory["content"]


def test_an_idle_session_ends_by_itself(api, in_acme):
    talks = {name: Talk(api, session_id=name) for name in ("idle", "busy", "unlearned")}
    for name, talk in talks.items():
        talk.say(*OPENING, extract=name != "unlearned")
    Session.objects.exclude(external_id="busy").update(updated_at=timezone.now() - timedelta(minutes=61))
    enqueue("close_sessions")
    run_jobs()
    found = [(talk.get()["status"], bool(talk.get()["summary_memory_id"])) for talk in talks.values()]
    assert found == [("ended", True), ("active", False), ("ended", False)]


@pytest.mark.parametrize("change", ["superseded", "corrected", "deleted"])
def test_a_fact_that_no_longer_holds_comes_back_nowhere(talk, api, change):
    talk.say("My locker number is 114. My manager is Priya Nair.", reply("Noted: locker 114. Anything else?"))
    talk.end()
    path = f"/v1/memories/{memory_with(api, '114')['memory_id']}"
    if change == "superseded":
        Talk(api, session_id="later").say("My locker number is now 207.")
    elif change == "corrected":
        api.ok("PATCH", path, {"content": "My locker number is 207"})
    else:
        api.ok("DELETE", path)
    for _ in ("at once", "after the rebuild"):
        question = "What is my locker number, and who is my manager?"
        seen = [summary_text(talk), talk.context_text(question), str(api.recall(question, top_k=20))]
        assert all("114" not in text and "Priya Nair" in text for text in seen), seen
        run_jobs()
    assert ["Priya Nair" in text and "114" not in text for text in api.listed(memory_type="summary")] == [True]


@pytest.mark.parametrize("removal", ["erased", "redacted"])
def test_a_summary_is_rebuilt_from_what_remains(talk, api, removal):
    ids = talk.say(*OPENING, "My gate code is ZEBRA-5521.")
    talk.end()
    assert "ZEBRA" in summary_text(talk)
    if removal == "erased":
        api.ok("DELETE", f"/v1/messages/{ids[-1]}")
    else:
        api.ok("POST", "/v1/redactions", {"user_id": "alice", "text": "ZEBRA-5521"})
    assert "ZEBRA" not in summary_text(talk) + talk.context_text("gate code") + str(api.listed())
    run_jobs()
    for text in (summary_text(talk), *api.listed(memory_type="summary")):
        assert "ZEBRA" not in text and "4500" in text
    assert talk.get()["summary_memory_id"]


def test_text_erased_while_the_model_writes_is_not_stored(talk, api, chat_server, settings):
    [message_id] = talk.say("My gate code is ZEBRA-5521.")
    settings.MEMORYHUB_LLM_BASE_URL, settings.MEMORYHUB_LLM_MODEL = chat_server.url, "scripted"
    written = {"confirmed": [{"text": "The gate code is ZEBRA-5521", "sources": ["t1"]}]}
    chat_server.reply(lambda request: api.ok("DELETE", f"/v1/messages/{message_id}") or written)
    talk.end()
    assert len(chat_server.requests) == 1
    assert "ZEBRA" not in summary_text(talk) + str(api.listed())


def test_a_model_writes_the_summary_but_cannot_lose_what_must_survive(talk, api, chat_server, settings):
    talk.say(*OPENING)
    settings.MEMORYHUB_LLM_BASE_URL, settings.MEMORYHUB_LLM_MODEL = chat_server.url, "scripted"
    api.ok("PATCH", "/v1/settings", {"chat_model": {"instructions": "Use British spelling."}})
    chat_server.reply(
        {
            "goal": [{"text": "Plan a bakery's launch", "sources": ["t1"]}],
            "confirmed": [{"text": "Can spend 4500 pounds", "sources": ["t3"]}, {"text": "Made up", "sources": ["t9"]}],
        }
    )
    talk.compact()
    summary = talk.get()["summary"]
    assert (summary["goal"], summary["confirmed"]) == ("Plan a bakery's launch", ["Can spend 4500 pounds"])
    assert "Priya Nair" in str(summary["todos"]) and "under 80 words" in str(summary["preferences"])
    assert "British spelling" in chat_server.requests[0].prompt
    api.ok("DELETE", f"/v1/memories/{memory_with(api, '4500')['memory_id']}")
    assert "4500" not in summary_text(talk)


def test_a_summary_that_only_the_model_may_write_fails_visibly_and_can_be_retried(talk, api, chat_server, settings):
    talk.say(*OPENING)
    api.ok("PATCH", "/v1/settings", {"chat_model": {"instructions": "Never store health data."}})
    settings.MEMORYHUB_LLM_BASE_URL, settings.MEMORYHUB_LLM_MODEL = chat_server.url, "scripted"
    chat_server.fail(401)
    job = api.finish(api.ok("POST", f"{talk.path}/end", {"user_id": "alice"}))
    assert (job["status"], job["error"]["code"]) == ("failed", "model_unauthorized")
    chat_server.reply({})
    assert api.finish(api.ok("POST", f"/v1/jobs/{job['job_id']}/retry"))["result"]["memory_id"]
