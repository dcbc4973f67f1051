"""The playground's chat, on the real server, since the model's answer is awaited on its event loop."""

import re

import httpx
import pytest

from memories.models import Session
from tests.fixtures.api import run_jobs
from tests.fixtures.console import text_of


@pytest.fixture
def say(editor, server):
    cookies = {name: morsel.value for name, morsel in editor.cookies.items()}
    with httpx.Client(base_url=server + editor.root, cookies=cookies, follow_redirects=True, timeout=60) as browser:

        def send(address, **fields):
            token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', browser.get(address).text)[1]
            return browser.post(address, data={"csrfmiddlewaretoken": token, **fields})

        yield send


def test_each_turn_shows_what_was_recalled_and_learned(say, editor, api, provider):
    api.remember("Is allergic to <b>shellfish</b>")
    provider.answer = "Skip the prawns."
    page = say("playground/chat/", user_id="alice", text="I live in Leeds. Which seafood am I allergic to?")
    assert "Recalled for this turn Is allergic to <b>shellfish</b>" in text_of(page) and "<b>shell" not in page.text
    assert "Still reading it" in text_of(page) and "Skip the prawns." in text_of(page)
    assert "shellfish" in provider.requests[0]["messages"][0]["content"]

    provider.script.append((401, {}, []))
    assert "Check the API key" in text_of(say(page.url, text="Thanks!"))
    assert [one["content"] for one in provider.requests[1]["messages"][-2:]] == ["Skip the prawns.", "Thanks!"]

    api.ok("PATCH", "/v1/settings", {"chat_model": {"enabled": False}})
    run_jobs(hurry=True)
    shown = text_of(say(page.url, text="Bye"))
    assert "No chat model is set" in shown and re.search(r"Learned from this turn [\w ]+ I live in Leeds", shown)
    assert len(editor.events("session.messages_added")) == 4


def test_staff_cannot_add_to_a_persons_own_conversation(editor, talk, in_acme):
    talk.send("Hello")
    address = f"{editor.root}playground/chat/?session={Session.objects.get().id}"
    assert editor.post(address, {"text": "Planted"}).status_code == 404
