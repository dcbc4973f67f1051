"""Work that is under way when someone is erased, or some text redacted, does not bring it back."""

import threading

import pytest

from tenants.models import Job
from tenants.models.job import UNFINISHED
from tests.fixtures.api import run_jobs
from tests.fixtures.conversations import Talk
from tests.fixtures.racing import at_once
from tests.fixtures.traces import tables_with

SAID = "My locker code is ZEBRA-5521."
REQUESTS = {
    "person": lambda api, message_id: api.ok("POST", "/v1/erasures", {"user_id": "alice"}),
    "session": lambda api, message_id: api.ok("DELETE", "/v1/sessions/s1?user_id=alice"),
    "message": lambda api, message_id: api.ok("DELETE", f"/v1/messages/{message_id}"),
    "redaction": lambda api, message_id: api.ok("POST", "/v1/redactions", {"user_id": "alice", "text": "ZEBRA-5521"}),
}


@pytest.mark.parametrize("request_made", REQUESTS)
@pytest.mark.parametrize("task", ["Extraction", "Summary"])
def test_a_request_that_arrives_while_the_model_is_answering(api, talk, chat_model, task, request_made):
    made = []

    def answer(request):
        holds_it = "ZEBRA" in request.prompt
        extracting = request.schema == "Extraction"
        if holds_it and extracting == (task == "Extraction") and not made:
            REQUESTS[request_made](api, message_id)
            made.append(len(chat_model.requests))
        if extracting:
            return {"memories": [{"content": SAID, "quote": SAID}] if holds_it else []}
        return {"confirmed": [{"text": SAID, "sources": ["t1"]}] if holds_it else []}

    chat_model.reply(answer, always=True)
    (message_id,) = talk.send(SAID)["message_ids"]
    api.ok("POST", f"{talk.path}/end", {"user_id": "alice"})
    run_jobs(hurry=True)

    assert made and not tables_with("ZEBRA")
    assert not any("ZEBRA" in request.prompt for request in chat_model.requests[made[0] :])


def test_erasures_racing_a_real_worker(api, worker):
    talks = [Talk(api, f"user {number}") for number in range(6)]

    def say_then_erase(talk, pause):
        talk.send(SAID, "I live in Leeds.")
        talk.send("My bike is a ZEBRA-9.")
        threading.Event().wait(pause)
        api.ok("POST", "/v1/erasures", {"user_id": talk.user_id})
        api.remember("A new start", talk.user_id)

    at_once(lambda talk=talk, n=n: say_then_erase(talk, n * 0.04) for n, talk in enumerate(talks))
    for _ in range(1200):
        if not Job.objects.filter(UNFINISHED).exists():
            break
        threading.Event().wait(0.1)

    assert not tables_with("ZEBRA") and not Job.objects.filter(status="failed").exists()
    assert api.listed() == ["A new start"] * len(talks)
    assert api.ok("GET", "/v1/audit/verify")["valid"]
