"""What a chat model is asked, and how often."""

import json

import pytest

from tests.fixtures.api import run_jobs
from tests.fixtures.conversations import Talk


@pytest.fixture
def sent(chat_model):
    """The texts of the messages in each call so far."""
    chat_model.reply({"memories": []}, always=True)
    return lambda: [
        [message["text"] for message in json.loads(request.body["messages"][-1]["content"])["messages"]]
        for request in chat_model.requests
    ]


def test_small_talk_and_an_assistants_chatter_cost_nothing(talk, sent):
    talk.say("ok thx", {"role": "assistant", "content": "You're welcome! Is there anything else?"})
    talk.say("好的，谢谢")
    assert sent() == []
    talk.say("I keep bees.", {"role": "assistant", "content": "What a lovely hobby."})
    assert sent() == [["I keep bees."]]


def test_a_sessions_turns_are_gathered_into_one_call(api, talk, sent):
    api.ok("PATCH", "/v1/settings", {"chat_model": {"gather_seconds": 600}})
    texts, replies = ["I keep bees.", "I live in Leeds.", "My sister is a nurse."], []
    for text in texts:
        replies.append(talk.send(text))
        run_jobs()
    Talk(api, "bob").send("I keep goats.")
    assert sent() == []
    run_jobs(hurry=True)
    assert sorted(sent()) == [texts, ["I keep goats."]]
    assert {api.ok("GET", f"/v1/jobs/{reply['job_id']}")["status"] for reply in replies} == {"succeeded"}


def test_a_request_to_forget_does_not_wait_for_more_turns(api, talk, sent):
    api.ok("PATCH", "/v1/settings", {"chat_model": {"gather_seconds": 600}})
    api.remember("My gate code is 7719")
    talk.say("Please forget my gate code.")
    assert api.listed() == []


def test_the_prompts_opening_is_the_same_for_everyone(api, talk, sent, chat_model):
    talk.say("I keep bees.")
    Talk(api, "bob").say("我住在杭州。")
    first, second = (request.body for request in chat_model.requests)
    assert (first["messages"][0], first["response_format"]) == (second["messages"][0], second["response_format"])
