"""Nothing that is drawn from a session crosses from one namespace, or one agent, to another."""

import json
from importlib import import_module
from pkgutil import iter_modules

import pytest
from django.db import connection

from memories import migrations
from memories.models import Memory, Session
from tenants.jobs import enqueue
from tests.fixtures.api import run_jobs
from tests.fixtures.conversations import Talk

INSULIN, FILMS = "My insulin dose is 12 units.", "I like thrillers, and I saw 3 of them in May."


def add(api, *messages, **names):
    items = [{"role": "user", "content": one} if isinstance(one, str) else one for one in messages]
    api.ok("POST", "/mem0/v3/memories/add/", {"user_id": "alice", "messages": items, **names})
    run_jobs()


def end_every_session(api):
    for session in api.ok("GET", "/v1/sessions")["items"]:
        Talk(api, session_id=session["session_id"]).end()


def held(api, **filters):
    return " ".join(api.listed(**filters))


@pytest.mark.parametrize("run", [{}, {"run_id": "r1"}])
def test_one_apps_words_are_in_no_memory_of_another(api, run):
    add(api, INSULIN, {"role": "assistant", "content": "Which clinic do you go to?"}, app_id="health", **run)
    add(api, "Odeon Leeds.", FILMS, app_id="cinema", **run)
    end_every_session(api)
    assert "thrillers" in held(api, namespace="cinema", memory_type="summary")
    assert "insulin" not in held(api, namespace="cinema") and "clinic" not in held(api, namespace="cinema")
    assert "thrillers" not in held(api, namespace="health")


def test_a_summarys_memory_keeps_its_namespace_when_the_session_goes_on_in_another(api, talk):
    talk.say(FILMS, namespace="cinema")
    talk.end()
    talk.say(INSULIN, namespace="health")
    talk.end()
    assert "insulin" not in held(api, namespace="cinema")


@pytest.mark.parametrize("compacted", [False, True])
def test_a_context_for_one_namespace_has_no_turn_or_summary_of_another(api, talk, compacted):
    api.ok("PATCH", "/v1/settings", {"conversations": {"keep_messages": 1}})
    talk.say(FILMS, namespace="cinema")
    talk.say(INSULIN, namespace="health")
    if compacted:
        talk.compact()
    for asked in ({"namespace": "cinema"}, {"filters": {"namespace_prefix": "cin"}}):
        for query in ("and what about that?", ""):
            text = talk.context_text(query, **asked)
            assert "thrillers" in text and "insulin" not in text
    assert "insulin" in talk.context_text("Hello")


def test_an_agents_key_reads_nothing_that_another_agent_was_told_in_its_session(api, talk, client_for, acme):
    talk.say(FILMS, agent_id="usher")
    talk.say(INSULIN, agent_id="doctor")
    talk.end()
    usher = Talk(client_for(acme, ["read"], agent_id="usher"))
    seen = [usher.context_text("my dose?"), usher.get(), usher.api.get("/v1/sessions").text, usher.api.listed()]
    assert all("thrillers" in str(one) and "insulin" not in str(one) for one in seen)
    assert "insulin" in str(talk.get()["summary"])


def test_a_model_is_shown_one_namespace_at_a_time(api, talk, chat_server, settings):
    talk.say(INSULIN, namespace="health")
    talk.say(FILMS, namespace="cinema")
    settings.MEMORYHUB_LLM_BASE_URL, settings.MEMORYHUB_LLM_MODEL = chat_server.url, "scripted"
    chat_server.reply({}, always=True)
    talk.compact()
    shown = [("insulin" in request.prompt, "thrillers" in request.prompt) for request in chat_server.requests]
    assert shown == [(True, False), (False, True)]


def test_a_mixed_summary_that_was_stored_earlier_is_rebuilt(api, talk, in_acme):
    talk.say(INSULIN, namespace="health")
    talk.say(FILMS, namespace="cinema")
    talk.end()
    Memory.objects.filter(id=Session.objects.get().summary_memory_id).update(content=f"{INSULIN}\n{FILMS}")
    [name] = [module.name for module in iter_modules(migrations.__path__) if "mixed_summaries" in module.name]
    with connection.cursor() as cursor:
        cursor.execute(import_module(f"memories.migrations.{name}").OUTDATE)
    assert "insulin" not in str(api.recall("insulin dose", filters={"namespace": "cinema"}))
    enqueue("rebuild_summary")
    run_jobs()
    assert "thrillers" in held(api, memory_type="summary") and "insulin" not in held(api, namespace="cinema")


def test_a_fact_told_to_two_agents_is_found_under_each(api):
    def found(route, agent, **asked):
        reply = api.ok(
            "POST", f"/mem0/v3/memories/{route}", {"filters": {"user_id": "alice", "agent_id": agent}, **asked}
        )
        return [memory["memory"] for memory in reply["results"]]

    fact = "I am allergic to sesame."
    for agent in ("chef", "doctor", "doctor"):
        add(api, fact, agent_id=agent)
    assert found("", "chef") == found("", "doctor") == found("search/", "doctor", query="allergies") == [fact]
    assert api.recall("allergies") == [fact]
    api.ok("DELETE", "/mem0/v1/memories/", params={"user_id": "alice", "agent_id": "chef"})
    assert (found("", "chef"), found("", "doctor")) == ([], [fact])


def test_a_change_of_mind_ends_every_agents_copy(api):
    for agent in ("chef", "doctor"):
        add(api, "I live in Leeds.", agent_id=agent)
    add(api, "I have moved to Porto.", agent_id="chef")
    assert api.listed() == ["I have moved to Porto."]


def test_keys_of_two_agents_can_both_add_for_a_user_with_no_run(client_for, acme):
    for agent in ("usher", "doctor"):
        add(client := client_for(acme, ["read", "write"], agent_id=agent), f"Hello, {agent}.")
        assert [one["agent_id"] for one in client.ok("GET", "/v1/sessions")["items"]] == [agent]


@pytest.mark.parametrize("sent", ["2025-03-09T17:30:00Z", "2025-03-09T17:30:00+00:00", 1741541400, 1741541400000])
def test_a_time_in_utc_is_read_in_the_tenants_zone(api, talk, sent):
    api.ok("PATCH", "/v1/settings", {"time_zone": "Asia/Shanghai"})
    talk.say({"role": "user", "content": "I sold my scooter yesterday.", "created_at": sent})
    text = Talk(api, session_id="later").context_text("When did I sell my scooter?")
    assert "2025-03-10" in text and "2025-03-09" in text and "2025-03-08" not in text


def test_half_an_emoji_or_a_nul_costs_no_message(api, talk):
    messages = [{"role": "user", "content": "Hi \ud83d"}, {"role": "tool", "tool_call_id": "c", "content": "a\0b"}]
    api.post(f"{talk.path}/messages", content=json.dumps({"user_id": "alice", "messages": messages}))
    assert [one["content"] for one in talk.get("/messages")["items"]] == ["Hi \ufffd", "a\ufffdb"]
