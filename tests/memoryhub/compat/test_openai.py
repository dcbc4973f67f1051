"""OpenAI's own client, through the proxy, to a provider on loopback."""

import json
import threading
from contextlib import ExitStack
from unittest.mock import DEFAULT, Mock

import openai
import pytest
from django.conf import settings as django_settings
from django.db import OperationalError

from audit.models import Event
from benchmarks.installation import wait_until
from memories.conversations import chat
from memories.providers.chat.usage import tokens_used_today
from tests.fixtures.api import run_jobs
from tests.fixtures.provider import DONE, KEY, event
from tests.fixtures.traces import tables_with

PATH = "/openai/v1/chat/completions"
HELLO = {"model": "any", "user": "alice", "messages": [{"role": "user", "content": "Hello"}]}


class App:
    """Keeps the history and sends all of it each time, or its last `window` messages."""

    def __init__(self, client, user="alice", window=1000, **options):
        self.client, self.window, self.options = client, window, {"model": "gpt-x", "user": user, **options}
        self.history = []

    def say(self, text):
        self.history.append({"role": "user", "content": text})
        self.history.append({"role": "assistant", "content": self.send()})

    def send(self):
        messages = [{"role": "system", "content": "Be brief."}, *self.history[-self.window :]]
        reply = self.client.chat.completions.create(messages=messages, **self.options)
        if self.options.get("stream"):
            return "".join(chunk.choices[0].delta.content or "" for chunk in reply)
        return reply.choices[0].message.content


def stored(api, user_id="alice", whole=False):
    """Each session's messages, oldest session first."""
    sessions = api.ok("GET", "/v1/sessions", params={"user_id": user_id})["items"][::-1]
    pages = [api.ok("GET", f"/v1/sessions/{one['session_id']}/messages?raw=true&user_id={user_id}") for one in sessions]
    return [[one["item"] if whole else one["item"]["content"] for one in page["items"]] for page in pages]


def learn(api):
    """By the judges, which leaves the provider to the chat."""
    api.ok("PATCH", "/v1/settings", {"chat_model": {"enabled": False}})
    run_jobs(hurry=True)
    api.ok("PATCH", "/v1/settings", {"chat_model": {"enabled": True}})


@pytest.mark.parametrize("options", [{}, {"stream": True, "window": 3}])
def test_each_turn_is_stored_once_and_recalled_in_the_next_chat(options, proxy, provider, api, in_acme):
    app = App(proxy, **options)
    for number, text in enumerate(("I am allergic to peanuts.", "yes", "yes")):
        provider.answer = f"好的 {number}"
        app.say(text)
    app.history.pop()
    assert app.send() == "好的 2"
    assert stored(api) == [["I am allergic to peanuts.", "好的 0", "yes", "好的 1", "yes", "好的 2"]]
    learn(api)

    App(proxy, temperature=0.3).say("What snack should I buy?")
    sent = provider.requests[-1]
    system, asked = sent.pop("messages")
    assert system["content"].startswith("Be brief.\n\n<memory_context>") and "peanuts" in system["content"]
    assert asked == {"role": "user", "content": "What snack should I buy?"}
    assert sent == {"model": "theirs", "temperature": 0.3} and provider.headers["Authorization"] == f"Bearer {KEY}"
    App(proxy, "bob").say("What snack should I buy?")
    assert "peanuts" not in str(provider.requests[-1])
    assert len(stored(api)) == 2 and tokens_used_today() > 200


GREETING = {"role": "assistant", "content": "How can I help?"}


@pytest.mark.parametrize("canned", [[], [GREETING], [{"role": "user", "content": "An example"}, GREETING]])
def test_the_same_opening_is_a_retry_only_until_something_else_is_said(canned, proxy, provider, api):
    for text in ("I live in Leeds.", "I live in Leeds.", "I live in Porto.", "I live in Leeds."):
        for app in (App(proxy), App(proxy, "bob", extra_body={"memoryhub": {"session_id": "s1"}})):
            app.history += canned
            app.say(text)
    said = [[f"I live in {town}.", "Noted."] for town in ("Leeds", "Porto", "Leeds")]
    assert stored(api) == said and stored(api, "bob") == [[text for turn in said for text in turn]]


def test_agents_and_namespaces_keep_their_own_chats(proxy, provider, api):
    api.remember("I am allergic to peanuts.", namespace="home", pinned=True)
    for labels in ({"namespace": "work"}, {"agent_id": "a"}, {"agent_id": "b"}, {"namespace": "home"}):
        App(proxy, extra_body={"memoryhub": labels}).say("Hello")
    assert stored(api) == [["Hello", "Noted."]] * 4
    assert ["peanuts" in str(sent) for sent in provider.requests] == [False, True, True, True]


def test_no_context_is_given_until_a_request_to_forget_is_carried_out(proxy, provider, api, monkeypatch):
    monkeypatch.setattr(chat, "FORGETTING_WAIT_SECONDS", 0.1)
    api.remember("My locker code is 7391.")
    api.remember("My locker is blue.", pinned=True, access_scope="global")
    App(proxy).say("Please forget my locker code.")
    App(proxy).say("What is my locker code?")
    learn(api)
    App(proxy).say("Tell me about my locker.")
    assert [("7391" in str(sent), "blue" in str(sent)) for sent in provider.requests[1:]] == [
        (False, False),
        (False, True),
    ]


def test_a_history_may_hold_photos(provider, api):
    def sent(megabytes):
        photo = {"type": "image_url", "image_url": {"url": "data:image/jpeg;base64," + "A" * megabytes * 2**20}}
        return api.post(PATH, json={"messages": [{"role": "user", "content": [photo]}]})

    assert sent(11).status_code == 200 and "50 MB" in sent(50).json()["error"]["message"]


def test_a_stream_with_tool_calls_passes_byte_for_byte(proxy, provider, api):
    opening = {"index": 0, "id": "call_1", "type": "function", "function": {"name": "weather", "arguments": ""}}
    pieces = [opening, *({"index": 0, "function": {"arguments": text}} for text in ('{"city":', '"杭州"}'))]
    wire = b": keep-alive\r\n\r\n" + b"".join(event({"tool_calls": [one]}, odd=1) for one in pieces) + DONE
    provider.stream(*(wire[at : at + 7] for at in range(0, len(wire), 7)))
    tools = [{"type": "function", "function": {"name": "weather", "parameters": {"type": "object"}}}]
    assert api.post(PATH, json=HELLO | {"stream": True, "tools": tools}).content == wire
    assert provider.requests[0]["tools"] == tools

    call = {"id": "call_1", "type": "function", "function": {"name": "weather", "arguments": '{"city":"杭州"}'}}
    asked = {"role": "assistant", "content": None, "tool_calls": [call]}
    history = [*HELLO["messages"], asked, {"role": "tool", "tool_call_id": "call_1", "content": "Sunny"}]
    proxy.chat.completions.create(**HELLO | {"messages": history})
    assert provider.requests[1]["messages"] == history
    assert stored(api, whole=True) == [[*history, {"role": "assistant", "content": "Noted."}]]


@pytest.mark.parametrize("way", ["forgotten", "erased"])
def test_a_resent_history_does_not_teach_again_what_was_taken_back(way, proxy, provider, api):
    app = App(proxy)
    app.say("I have diabetes.")
    app.say("My wedding is in June.")
    learn(api)
    assert "I have diabetes." in api.listed()
    path, body = ("/v1/erasures", {}) if way == "erased" else ("/v1/memories/forget", {"query": "my diabetes"})
    api.ok("POST", path, {"user_id": "alice", **body})
    learn(api)

    app.say("I work as a nurse.")
    learn(api)
    App(proxy).say("What should I eat, given my health?")
    assert "nurse" in str(api.listed()) and "diabetes" not in str([api.listed(), provider.requests[-1]])
    assert way != "erased" or not tables_with("diabetes")


def test_a_turn_under_way_does_not_outlive_an_erasure(proxy, provider, api, in_acme):
    api.remember("Likes jazz")
    provider.stream(event({"content": "OKAPI"}), resume := threading.Event(), DONE)
    stream = proxy.chat.completions.create(**HELLO, stream=True)
    assert next(stream).choices[0].delta.content == "OKAPI"
    api.finish(api.ok("POST", "/v1/erasures", {"user_id": "alice"}))
    resume.set()
    assert list(stream) == [] and stored(api) == [] and not tables_with("OKAPI")
    assert Event.objects.get(action="chat.not_stored").details == {"reason": "user_erased"}


def test_the_providers_errors_pass_through_and_nothing_is_stored(proxy, provider, api):
    error = {"message": f"Slow down, {KEY}", "type": "tokens", "code": "rate_limit_exceeded"}
    provider.script.append((429, {"Retry-After": "7", "Set-Cookie": "a=b"}, [json.dumps({"error": error}).encode()]))
    with pytest.raises(openai.RateLimitError) as raised:
        proxy.chat.completions.create(**HELLO, stream=True)
    assert raised.value.body == error | {"message": "Slow down, [redacted]"}
    assert raised.value.response.headers["Retry-After"] == "7" and not raised.value.response.cookies
    provider.script.append((307, {"Location": provider.url}, []))
    assert api.post(PATH, json=HELLO).status_code == 502 and "Cookie" not in provider.headers
    assert stored(api) == []


def test_a_stream_that_either_side_breaks_off_keeps_what_was_said(proxy, provider, api):
    provider.stream(event({"content": "Half"}), event({"content": "of an event"})[:30], None)
    with pytest.raises(openai.APIError, match="could not be reached"):
        list(proxy.chat.completions.create(**HELLO, stream=True))
    assert stored(api) == [["Hello", "Half"]]
    provider.stream(event({"content": "Start"}), resume := threading.Event(), DONE)
    with proxy.chat.completions.create(**HELLO | {"user": "bob"}, stream=True) as stream:
        next(stream)
    assert wait_until(lambda: stored(api, "bob"), 20) == [["Hello", "Start"]]
    resume.set()


def test_the_chat_goes_on_without_memory(proxy, provider, api, monkeypatch):
    def outcome(**fields):
        reply = proxy.chat.completions.with_raw_response.create(**HELLO | fields)
        assert reply.parse().choices[0].message.content == "Noted."
        return reply.headers["X-Memoryhub-Context"]

    assert outcome(user=openai.omit) == "no-user" and api.ok("GET", "/v1/users")["items"] == []
    api.ok("POST", "/v1/users/restrictions", {"user_id": "bob", "paused": True})
    assert outcome(user="bob") == "empty" and stored(api, "bob") == []
    monkeypatch.setattr("memories.conversations.context.build.recall", lambda *_: 1 / 0)
    assert outcome() == "failed" and stored(api) == [["Hello", "Noted."]]


def test_a_turn_is_stored_once_the_database_is_back(proxy, provider, api, monkeypatch):
    outage = Mock(side_effect=[OperationalError, DEFAULT], wraps=chat.add_messages)
    monkeypatch.setattr(chat, "add_messages", outage)
    proxy.chat.completions.create(**HELLO)
    assert outage.call_count == 2 and stored(api) == [["Hello", "Noted."]]


def test_more_streams_than_threads_hold_up_no_one(proxy, provider, api):
    resume = threading.Event()
    with ExitStack() as streams:
        streams.callback(resume.set)
        for _ in range(django_settings.WEB_THREADS + 1):
            provider.stream(event({"content": "Thinking"}), resume, DONE)
            last = streams.enter_context(proxy.chat.completions.create(**HELLO | {"user": openai.omit}, stream=True))
        assert api.get("/v1/memories", timeout=20).status_code == 200
        resume.set()
        assert len(list(last)) == 1


def test_refusals_are_in_openais_shape(provider, api, other_api, client_for, acme, settings):
    def refused(client, **fields):
        response = client.post(PATH, json=HELLO | fields)
        return response.status_code, response.json()["error"]["code"]

    assert refused(client_for()) == (401, "unauthenticated")
    assert refused(client_for(acme, ["read"])) == (403, "missing_scope")
    assert refused(client_for(acme, user_id="bob")) == (403, "bound_key")
    assert "chat/completions" in api.post("/openai/v1/responses").json()["error"]["message"]
    assert refused(other_api) == (400, "no_chat_model")
    for bad in ({"messages": []}, {"messages": ["Hi"]}, {"user": 7}, {"user": "a" * 257}, {"memoryhub": {"x": 1}}):
        assert refused(api, **bad)[0] == 400, bad
    settings.MEMORYHUB_OUTBOUND_ALLOW = []
    assert refused(api) == (502, "model_address_refused")
    api.ok("PATCH", "/v1/settings", {"chat_model": {"daily_token_cap": 0}})
    assert refused(api) == (429, "model_token_cap") and provider.requests == []
