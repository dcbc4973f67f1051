"""The chat model's client, against a scripted server."""

import traceback

import pytest
from pydantic import BaseModel

from memories.providers.chat import ChatError, ChatModel, Endpoint

REAL = '{"facts": ["allergic to peanuts"]}'
QUESTION = [{"role": "user", "content": "The shed code is ZEBRA-5521"}]


class Facts(BaseModel):
    facts: list[str] = []


def ask(server, api_key="", **options):
    return ChatModel(Endpoint(server.url, "scripted", api_key, guarded=False), **options).ask(QUESTION, Facts).facts


@pytest.mark.parametrize(
    "reply",
    [
        REAL,
        f"```json\n{REAL}\n```",
        f"Sure {{friend}}! Here it is: {REAL} Tell me if you [need] more.",
        f'<think>Perhaps {{"facts": ["likes peanuts"]}}? No.</think>\n{REAL}',
        f'Perhaps {{"facts": ["likes peanuts"]}}? No.</think>{REAL}',
        f'<think>Perhaps {{"facts": ["likes pea</think>```\n{REAL}\n```',
        f'{REAL}\nI could also have said {{"note": "nothing"}}.',
        "{'facts': ['allergic to peanuts',],}",
    ],
)
def test_the_real_answer_is_found(chat_server, reply):
    chat_server.reply(reply)
    assert ask(chat_server) == ["allergic to peanuts"]


def test_tags_and_brackets_inside_an_answer_are_only_text(chat_server):
    chat_server.reply({"facts": ['writes </think> and "}" in prompts']})
    assert ask(chat_server) == ['writes </think> and "}" in prompts']


@pytest.mark.parametrize(
    ("reply", "finish_reason", "code"),
    [
        ('{"facts": ["allergic to pea', "length", "model_reply_cut_off"),
        ('{"facts": ["allergic to pea', "stop", "model_reply_cut_off"),
        (REAL, "length", "model_reply_cut_off"),
        (f"<think>Perhaps {REAL}", "stop", "model_reply_cut_off"),
        (f"<think>Perhaps {REAL}</think>", "stop", "model_reply_empty"),
        ("", "stop", "model_reply_empty"),
        (None, "stop", "model_reply_empty"),
        ("I cannot help with that.", "stop", "model_reply_invalid"),
        ('{"error": "overloaded"}', "stop", "model_reply_invalid"),
        ('{"facts": 3}', "stop", "model_reply_invalid"),
    ],
)
def test_an_unusable_reply_fails_and_can_be_retried(chat_server, reply, finish_reason, code):
    chat_server.reply(reply, finish_reason=finish_reason)
    with pytest.raises(ChatError) as failure:
        ask(chat_server)
    assert (failure.value.code, failure.value.retryable) == (code, True)


def test_a_models_refusal_is_named_and_not_retried(chat_server):
    chat_server.reply(None, refusal="I can't help with that.")
    with pytest.raises(ChatError) as failure:
        ask(chat_server)
    assert (failure.value.code, failure.value.retryable) == ("model_refused", False)


def test_rejected_formats_fall_back_and_are_not_tried_again(chat_server):
    chat_server.rejected_formats = {"json_schema", "json_object"}
    chat_server.reply(REAL, always=True)
    assert ask(chat_server) == ask(chat_server) == ["allergic to peanuts"]
    assert [request.format for request in chat_server.requests] == ["json_schema", "json_object", "text", "text"]
    assert {request.schema for request in chat_server.requests} == {"Facts"}


def test_a_busy_server_is_asked_again(chat_server):
    chat_server.fail(429, retry_after=0.01)
    chat_server.fail(503)
    chat_server.reply(REAL)
    assert ask(chat_server) == ["allergic to peanuts"]


@pytest.mark.parametrize(
    ("status", "retry_after", "code", "requests"),
    [
        (429, None, "model_rate_limited", 3),
        (429, 3600, "model_rate_limited", 1),
        (401, None, "model_unauthorized", 1),
        (400, None, "model_rejected", 3),
        (307, None, "model_rejected", 1),
    ],
)
def test_failures_are_bounded_and_quote_nothing(chat_server, status, retry_after, code, requests):
    chat_server.fail(status, retry_after=retry_after, always=True)
    with pytest.raises(ChatError) as failure:
        ask(chat_server)
    assert (failure.value.code, len(chat_server.requests)) == (code, requests)
    assert "ZEBRA" not in "".join(traceback.format_exception(failure.value))


def test_a_slow_model_times_out(chat_server):
    chat_server.reply(REAL, delay=30)
    with pytest.raises(ChatError) as failure:
        ask(chat_server, timeout=0.1)
    assert failure.value.code == "model_timeout"


@pytest.mark.parametrize(("api_key", "sent"), [("", None), ("our-key", "Bearer our-key")])
def test_openai_variables_never_reach_the_endpoint(chat_server, monkeypatch, api_key, sent):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY"):
        monkeypatch.setenv(name, "stray")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Secret: stray")
    chat_server.reply(REAL)
    ask(chat_server, api_key)
    headers = chat_server.requests[0].headers
    assert headers.get("authorization") == sent
    assert "stray" not in str(headers)
