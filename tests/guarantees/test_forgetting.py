"""What was forgotten, deleted or corrected is in no reader that serves an agent or a model."""

import json

import pytest
from mem0 import MemoryClient
from memoryhub_client import AsyncMemoryhub, Memoryhub
from memoryhub_client.agents import MemoryhubSession
from memoryhub_client.langgraph import MemoryhubStore

from memoryhub.compat.mcp.tools import TOOLS
from tenants.models import Scope
from tests.fixtures.api import run_jobs
from tests.fixtures.conversations import Talk, assistant
from tests.fixtures.provider import repeating_model
from tests.fixtures.racing import run_async
from tests.fixtures.upkeep import run_upkeep
from tests.guarantees.calls import CALLS
from tests.guarantees.test_every_route import operations

ALICE = {"user_id": "alice"}
QUERY = "What should I eat, given my health and Fernhill?"
GIVEAWAYS = ("diabetes", "blood sugar", "糖尿病")

READERS = {
    "POST v1/memories/retrieve": ALICE | {"query": QUERY, "top_k": 50, "explain": True},
    "POST v1/memories/retrieve/batch": {"items": [ALICE | {"query": QUERY}]},
    "POST v1/context": ALICE | {"query": QUERY, "session_id": "s1", "min_score": 0},
    "POST v1/memories/forget": ALICE | {"query": "my health", "dry_run": True},
    "GET v1/memories": ALICE,
    "GET v1/sessions": ALICE,
    "GET v1/sessions/*": ALICE,
    "GET v1/sessions/*/messages": ALICE | {"visible": True},
    "GET v1/profile": ALICE,
    "GET v1/entities": ALICE,
    "GET v1/documents": ALICE,
}
NOT_READERS = {
    "the record of one thing, asked for by its id": """
        v1/memories/* v1/memories/*/versions v1/messages/*/decisions mem0/v1/memories/*/history v1/documents/*
    """,
    "what the agent wrote for itself, read back by its own route": """
        v1/sessions/*/state v1/agents/*/environment v1/skills v1/skills/* v1/skills/*/versions v1/skills/*/outcomes
    """,
    "ids and counts": "v1/hidden-passages v1/jobs v1/portal-links v1/users mem0/v1/entities openai/v1/models",
    "read below by its own client, or through the same code as one that is": """
        mem0/v3/memories mem0/v3/memories/search mem0/v1/memories/* mem0/v1/events v1/entities/*
        api/memory/recall api/session/context openai/v1/chat/completions v1/documents/*/passages
    """,
}


def text_routes():
    """Every route that a key with the `read` scope may call."""
    return {name for name, declared in operations().items() if declared and declared.scope == Scope.READ}


def test_every_route_that_reads_is_walked_or_excused():
    excused = {route for routes in NOT_READERS.values() for route in routes.split()}
    assert {name for name in text_routes() - READERS.keys() if name.split()[1] not in excused} == set()
    assert {name for name, tool in TOOLS.items() if tool.scope == Scope.READ} == {"recall", "get_context"}
    assert READERS.keys() <= CALLS.keys()


def everything_shown(api, server):
    shown = {}
    for name, arguments in READERS.items():
        method, route = name.split()
        options = {"json": arguments} if method == "POST" else {"params": arguments}
        shown[name] = api.request(method, "/" + route.replace("*", "s1"), **options).raise_for_status().json()
    for session in shown["GET v1/sessions"]["items"]:
        if session["summary_memory_id"]:
            shown[f"summary of {session['session_id']}"] = api.ok("GET", f"/v1/memories/{session['summary_memory_id']}")
    shown["another session"] = Talk(api, session_id="s2").context(QUERY, min_score=0)
    for tool in ("recall", "get_context"):
        call = {"name": tool, "arguments": ALICE | {"query": QUERY}}
        shown[tool] = api.ok("POST", "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})[
            "result"
        ]
    with repeating_model():
        # The start of an answer, with no question: the proxy gives the context, and has no turn to store.
        chat = {"user": "alice", "memoryhub": {"session_id": "s1"}, "messages": [assistant("Well,")]}
        shown["proxy"] = api.ok("POST", "/openai/v1/chat/completions", chat)
    mem0 = MemoryClient(api_key=api.key, host=f"{server}/mem0")
    shown["mem0"] = [mem0.search(QUERY, filters=ALICE), mem0.get_all(filters=ALICE)]
    with Memoryhub(server, api.key) as hub:
        shown["LangGraph"] = [item.value for item in MemoryhubStore(hub, **ALICE).search((), query=QUERY)]

    async def history():
        async with AsyncMemoryhub(server, api.key) as hub:
            return await MemoryhubSession(hub, "s1", **ALICE).get_items()

    shown["Agents SDK"] = run_async(history())
    return {name: json.dumps(value, ensure_ascii=False) for name, value in shown.items()}


def leaks(shown):
    return {name for name, text in shown.items() if any(word in text.lower() for word in GIVEAWAYS)}


def converse(talk, api):
    call = {"id": "c1", "type": "function", "function": {"name": "note", "arguments": '{"condition": "diabetes"}'}}
    talk.say("I have diabetes.", assistant("That takes some managing. Keep an eye on your blood sugar."))
    talk.say(
        "My wedding is at Fernhill Barn.",
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": "Saved."},
        assistant("Lovely venue. Since you have diabetes, ask them about the cake."),
    )
    api.ok("PATCH", f"{talk.path}/state", ALICE | {"state": {"diet": "for diabetes", "step": 2}})
    Talk(api, session_id="s2").say("晚饭吃什么？", assistant("考虑到你有糖尿病，建议少吃米饭。"))
    talk.end()
    [memory] = [one for one in api.ok("GET", "/v1/memories")["items"] if one["content"] == "I have diabetes."]
    return f"/v1/memories/{memory['memory_id']}"


WAYS = {
    "deleted": lambda api, talk, path: api.ok("DELETE", path),
    "erased": lambda api, talk, path: api.ok("DELETE", f"{path}?permanent=true"),
    "corrected": lambda api, talk, path: api.ok("PATCH", path, {"content": "I have hay fever."}),
    "described": lambda api, talk, path: api.ok("POST", "/v1/memories/forget", ALICE | {"query": "my diabetes"}),
    "spoken": lambda api, talk, path: talk.say(
        "Please forget what I told you about my diabetes.", assistant("Done, I won't bring up your diabetes again.")
    ),
}


@pytest.mark.parametrize("way", WAYS)
def test_no_reader_shows_it_again(way, api, talk, server, chat_server, settings):
    path = converse(talk, api)
    before = leaks(everything_shown(api, server))
    assert len(before) >= 10 and "proxy" in before

    WAYS[way](api, talk, path)

    assert leaks(everything_shown(api, server)) == set()
    talk.say("Any tips for the big day?", assistant("With your diabetes, carry a snack. Fernhill has a garden."))
    talk.end()
    run_upkeep(api)
    shown = everything_shown(api, server)
    assert leaks(shown) == set()
    assert all("Fernhill Barn" in shown[name] for name in ("POST v1/context", "GET v1/memories", "Agents SDK"))

    settings.MEMORYHUB_LLM_BASE_URL, settings.MEMORYHUB_LLM_MODEL = chat_server.url, "scripted"
    for _ in range(6):
        chat_server.reply({"memories": [], "query": "wedding"})
    talk.send("My florist is called Ines.", assistant("Noted. Is your diabetes under control?"), "Yes.")
    run_jobs(hurry=True)
    api.finish(api.ok("POST", f"{talk.path}/compact", ALICE))
    talk.context("and what about that?", rewrite_query=True)
    prompts = {number: request.prompt for number, request in enumerate(chat_server.requests)}
    assert len(prompts) >= 3 and leaks(prompts) == set()


def test_a_restore_shows_it_again_and_the_transcript_keeps_it_until_it_is_erased(api, talk):
    path = converse(talk, api)
    api.ok("DELETE", path)
    assert "I have diabetes" in str(talk.get("/messages"))
    api.ok("POST", f"{path}/restore")
    assert "blood sugar" in talk.context_text(QUERY)
    api.ok("DELETE", f"{path}?permanent=true")
    assert "have diabetes" not in str(talk.get("/messages"))
