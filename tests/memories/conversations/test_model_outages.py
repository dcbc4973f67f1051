"""What becomes of messages when the chat model refuses them, is away, or may not be called."""

import json
from datetime import timedelta

import pytest
from django.utils import timezone

from memories.conversations.ingest import jobs_waiting_for_model
from tenants.jobs import enqueue
from tenants.models import Job
from tenants.scope import tenant_scope
from tests.fixtures.api import run_jobs
from tests.memories.providers import contracts

SAID = "I am allergic to peanuts."
SEVERAL = ["I keep bees.", "I grow poison ivy.", "I live in Leeds.", "My sister is a nurse."]
RULE = {"chat_model": {"instructions": "Never store health data."}}


def repeating(request):
    """A model that keeps each message, marked as its own work."""
    messages = json.loads(request.body["messages"][-1]["content"])["messages"]
    return {"memories": [{"content": f"User: {one['text']}", "quote": one["text"]} for one in messages]}


def outcome(api, reply, hurry=True):
    run_jobs(hurry)
    return api.ok("GET", f"/v1/jobs/{reply['job_id']}")


def without_model(job):
    return {entry["code"]: entry["message_ids"] for entry in job["result"]["without_model"]}


def test_when_the_model_stays_down_the_judges_take_over_and_later_jobs_do_not_wait(api, talk, chat_model):
    chat_model.fail(503, always=True)
    first = talk.send(SAID)
    assert (outcome(api, first, hurry=False)["status"], api.listed()) == ("queued", [])
    assert api.recall("Which foods are dangerous?") == [SAID]
    assert without_model(outcome(api, first)) == {"model_unavailable": first["message_ids"]}
    assert outcome(api, talk.send("I keep bees."), hurry=False)["status"] == "succeeded"
    chat_model.clear()
    chat_model.reply(repeating)
    assert without_model(outcome(api, talk.send("I live in Leeds."))) == {}
    assert sorted(api.listed()) == [SAID, "I keep bees.", "User: I live in Leeds."]


def test_a_job_waits_as_long_as_retry_after_says(api, talk, chat_model, time_machine):
    chat_model.fail(429, retry_after=90)
    chat_model.reply(repeating)
    sent = talk.send(SAID)
    assert outcome(api, sent, hurry=False)["error"]["code"] == "model_rate_limited"
    assert Job.objects.get(id=sent["job_id"]).run_after > timezone.now() + timedelta(seconds=45)
    time_machine.move_to(timezone.now() + timedelta(seconds=91))
    assert without_model(outcome(api, sent)) == {}
    assert len(chat_model.requests) == 2


def test_past_the_monthly_cap_the_judges_extract_and_rules_summarise(api, talk, chat_model):
    api.ok("PATCH", "/v1/settings", {"chat_model": {"monthly_token_cap": 10}})
    assert list(without_model(outcome(api, talk.send(SAID), hurry=False))) == ["model_token_cap"]
    assert talk.end()["without_model"][0]["code"] == "model_token_cap"
    assert SAID in api.listed() and "peanuts" in str(talk.get()["summary"])
    assert chat_model.requests == []


def test_a_content_filter_sets_one_message_aside(api, talk, chat_model):
    chat_model.rules = lambda request: "poison" in request.prompt and contracts.FILTERED["Azure OpenAI"]
    chat_model.reply(repeating, always=True)
    sent = talk.send(*SEVERAL)
    assert without_model(outcome(api, sent, hurry=False)) == {"model_refused": [sent["message_ids"][1]]}
    assert {f"User: {text}" for text in SEVERAL if "poison" not in text} <= set(api.listed())


def test_a_context_overflow_splits_the_batch_and_the_summary(api, talk, chat_model):
    def overflows(request):
        data = json.loads(request.body["messages"][-1]["content"])
        return len(data.get("messages") or data["turns"]) > 2 and contracts.TOO_LONG["llama.cpp"]

    chat_model.rules = overflows
    chat_model.reply(repeating, schema="Extraction", always=True)
    chat_model.reply({"confirmed": [{"text": "Has a garden", "sources": ["t1"]}]}, always=True)
    assert without_model(outcome(api, talk.send(*SEVERAL), hurry=False)) == {}
    assert sorted(api.listed()) == sorted(f"User: {text}" for text in SEVERAL)
    assert talk.compact()["without_model"] == []
    assert "Has a garden" in talk.get()["summary"]["confirmed"]


def test_a_model_that_answers_nothing_is_given_up_after_a_few_messages(api, talk, chat_model):
    chat_model.reply("", always=True)
    sent = talk.send(*(f"My locker at gym {number} is painted blue." for number in range(20)))
    assert without_model(outcome(api, sent)) == {"model_reply_empty": sent["message_ids"]}
    assert len(chat_model.requests) < 16


@pytest.mark.parametrize("cause", ["down", "cap"])
def test_under_instructions_nothing_is_learned_or_recalled_until_the_model_is_back(api, talk, chat_model, acme, cause):
    api.ok(
        "PATCH", "/v1/settings", {"chat_model": RULE["chat_model"] | {"daily_token_cap": 0 if cause == "cap" else None}}
    )
    chat_model.fail(503, always=True)
    api.remember("My gate code is 7719")
    sent = talk.send(SAID, "I keep bees.", "Please forget my gate code.")
    assert not any("peanuts" in text for text in api.recall("peanuts"))
    job = outcome(api, sent)
    assert (job["status"], job["result"]["waits_for_model"]) == ("failed", True)
    api.ok("POST", f"{talk.path}/end", {"user_id": "alice"})
    run_jobs(hurry=True)
    assert (api.listed(), api.recall("peanuts bees")) == ([], [])
    assert "peanuts" not in str(talk.get()["summary"])

    api.ok("PATCH", "/v1/settings", {"chat_model": {"daily_token_cap": None}})
    chat_model.clear()
    chat_model.reply({"greeting": "Hello"}, schema="Greeting")
    marks = [{"relation": "hide", "quote": SAID}, {"content": "Keeps bees", "quote": "I keep bees"}]
    chat_model.reply({"memories": marks}, schema="Extraction")
    chat_model.reply({}, always=True)
    with tenant_scope(acme):
        assert jobs_waiting_for_model().exists()
        enqueue("resume_for_model")
    assert outcome(api, sent)["status"] == "succeeded"
    assert api.listed(memory_type="fact") == ["Keeps bees"]
    assert "peanuts" not in str(api.recall("peanuts"))


def test_a_tenant_may_let_the_judges_ignore_its_instructions(api, talk, chat_model):
    api.ok("PATCH", "/v1/settings", {"chat_model": RULE["chat_model"] | {"learn_without_instructions": True}})
    chat_model.fail(401, always=True)
    talk.say(SAID)
    assert api.listed() == [SAID]
