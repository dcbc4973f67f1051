"""The job that follows new messages, with a chat model that misbehaves."""

import threading
import time

from memories.conversations.extraction import pipeline
from tenants.models import Job
from tests.fixtures.api import run_jobs
from tests.fixtures.conversations import Talk

SAID = "I am allergic to peanuts."


def outcome(api, reply):
    run_jobs(hurry=True)
    return api.ok("GET", f"/v1/jobs/{reply['job_id']}")


def eventually(check):
    deadline = time.monotonic() + 30
    while not check():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_one_message_that_meets_a_fault_is_named_and_the_rest_are_extracted(talk, api, monkeypatch):
    def failing(said, reading):
        return 1 / 0 if "poison" in said.text else real(said, reading)

    real = pipeline.extract_candidates
    monkeypatch.setattr(pipeline, "extract_candidates", failing)
    sent = talk.send("I grow poison ivy.", SAID)
    job = outcome(api, sent)
    assert (job["status"], api.listed()) == ("failed", [SAID])
    assert [failure["message_id"] for failure in job["result"]["failures"]] == sent["message_ids"][:1]
    monkeypatch.undo()
    assert outcome(api, api.ok("POST", f"/v1/jobs/{job['job_id']}/retry"))["status"] == "succeeded"


def test_a_job_that_is_delivered_again_changes_nothing(talk, api):
    talk.say(SAID, "I live in Leeds.", "I have moved to Porto.")
    before = api.ok("GET", "/v1/memories")
    Job.objects.update(status="queued", cursor={})
    run_jobs(hurry=True)
    assert api.ok("GET", "/v1/memories") == before


def test_a_slow_model_holds_up_no_reply_no_embedding_and_no_other_tenant(talk, api, other_api, chat_model, worker):
    release = threading.Event()
    chat_model.reply(lambda request: release.wait(60) and {"memories": []}, always=True)
    other_api.ok("PATCH", "/v1/settings", {"chat_model": {"enabled": False}})
    try:
        first, second = talk.send("I keep bees."), talk.send(SAID)
        for number in range(6):
            Talk(api, f"user{number}").send("I keep goats.")
        Talk(other_api).send(SAID)
        eventually(other_api.listed)
        eventually(lambda: SAID in api.recall("Which foods are dangerous?"))
        assert api.ok("GET", f"/v1/jobs/{first['job_id']}")["status"] == "running"
        assert api.ok("GET", f"/v1/jobs/{second['job_id']}")["status"] == "queued", "One user's go in order."
    finally:
        release.set()
    eventually(lambda: api.ok("GET", f"/v1/jobs/{second['job_id']}")["status"] == "succeeded")
