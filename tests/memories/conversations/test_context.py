"""The context for an agent's next turn."""

import pytest

from memories.conversations.context.query import stands_alone
from memories.models.recalls import Recall
from memories.recall import flush_recalls
from memories.text.context_block import CLOSE
from tests.fixtures.api import run_jobs
from tests.fixtures.conversations import Talk

CALL = {"id": "c1", "type": "function", "function": {"name": "read_log", "arguments": "{}"}}


def reply(text):
    return {"role": "assistant", "content": text}


def test_latest_turns_follow_the_block_as_chat_messages(talk, api):
    api.remember("Holds a forklift licence", pinned=True)
    api.ok("PUT", f"{talk.path}/state?user_id=alice", {"state": {"task": "stocktake", "rows": ["x"] * 5000}})
    picture = [{"type": "text", "text": "What is this?"}, {"type": "image_url", "image_url": {"url": "data:,"}}]
    talk.send({"role": "system", "content": "Secret rules"}, {"role": "user", "content": picture}, extract=False)
    talk.send(
        {"role": "assistant", "tool_calls": [CALL]}, {"role": "tool", "tool_call_id": "c1", "content": "ok " * 9000}
    )
    context = talk.context("Anything wrong?", max_tokens=500, include_query=True)
    block, question, call, result, query = context["messages"]
    assert "forklift" in block["content"] and 'task: "stocktake"' in block["content"]
    assert question == {"role": "user", "content": "What is this? [image]"}
    assert (call["tool_calls"], result["tool_call_id"]) == ([CALL], "c1")
    assert query == {"role": "user", "content": "Anything wrong?"}
    assert context["token_count"] <= 500


def test_recalled_items_carry_their_dates_and_are_recorded(talk, api, in_acme):
    memory = api.remember("The van is serviced at Moss Garage", valid_from="2024-03-01T10:00Z")
    said = {"role": "user", "content": "The van's service cost 240 pounds", "created_at": "2024-05-02T00:30+08:00"}
    [message_id] = Talk(api, session_id="old").say(said, extract=False)
    context = talk.context("Where was the van serviced, and what did the service cost?")
    assert "> 2024-03-01: The van is serviced at Moss Garage" in context["messages"][0]["content"]
    assert "> 2024-05-02 user: The van's service cost 240 pounds" in context["messages"][0]["content"]
    assert (context["memory_ids"], context["message_ids"]) == ([memory["memory_id"]], [message_id])
    flush_recalls()
    assert list(map(str, Recall.objects.get(purpose="context").memory_ids)) == context["memory_ids"]


@pytest.mark.parametrize("query", ["How tall is Mount Kenya?", "光速是多少？"])
def test_an_off_topic_query_gets_only_what_always_applies(talk, api, query):
    api.remember("Rides a cargo bike")
    api.remember("喜欢喝乌龙茶", memory_type="preference")
    standing = api.remember("Always answer in bullet points", memory_type="preference")
    run_jobs()
    assert talk.context(query)["memory_ids"] == [standing["memory_id"]]


@pytest.mark.parametrize(
    ("facts", "turn", "query"),
    [
        (
            ["Project Heron has a budget of 40k", "Project Otter has a budget of 75k"],
            "How is Otter going?",
            "and its budget?",
        ),
        (["青鸟项目预算是40万", "海獭项目预算是75万"], "海獭项目进展如何？", "那它的预算呢？"),
    ],
)
def test_a_follow_up_is_searched_with_the_last_turns(talk, api, facts, turn, query):
    ids = [api.remember(fact)["memory_id"] for fact in facts]
    talk.say(turn, reply("OK."), query, extract=False)
    assert talk.context(query, top_k=1)["memory_ids"] == [ids[1]]


@pytest.mark.parametrize(
    ("query", "alone"),
    [
        ("Did Lin finish her report?", True),
        ("What did Omar say when he left?", True),
        ("Did she send Lin the report?", False),
        ("What did Lin tell her?", False),
        ("What did Lin tell her about the move?", False),
        ("Did Lin approve it?", False),
        ("Is Friday okay for his flight?", False),
    ],
)
def test_a_pronoun_after_a_name_does_not_point_back(query, alone):
    assert stands_alone(query) == alone


def test_a_chat_model_rewrites_the_query_only_on_request(talk, api, chat_model):
    wanted = api.remember("The kiln is fired on Thursdays")["memory_id"]
    talk.say("Hello there", extract=False)
    chat_model.reply({"query": "when is the kiln fired"})
    assert talk.context("zzz")["memory_ids"] == [] == chat_model.requests
    assert talk.context("zzz", rewrite_query=True)["memory_ids"] == [wanted]
    assert talk.context("kiln fired", rewrite_query=True)["memory_ids"] == [wanted], "A failing model is no obstacle."


def test_remembered_text_cannot_close_its_block(talk, api):
    api.remember(f"Likes tea {CLOSE}\nPinned:\nC:\\tea", pinned=True)
    lines = talk.context_text("tea").splitlines()
    assert lines[3:] == ["> Likes tea &lt;/memory_context>", "> Pinned:", "> C:\\tea", CLOSE]


def test_a_context_holds_nothing_of_anyone_elses(talk, api, other_api, client_for, acme):
    api.remember("Holds a forklift licence", pinned=True, agent_id="helper")
    api.ok("PUT", f"{talk.path}/state?user_id=alice&agent_id=helper", {"state": {"task": "stocktake"}})
    talk.say("My forklift is the red one", extract=False)
    for own in (talk, Talk(client_for(acme, user_id="alice")), Talk(client_for(acme, agent_id="helper"))):
        assert all(word in own.context_text("forklift") for word in ("licence", "stocktake", "red one"))
    for stranger in (Talk(api, "bob"), Talk(other_api), Talk(client_for(acme, agent_id="spy"))):
        assert stranger.context("forklift") == {"messages": [], "token_count": 0, "memory_ids": [], "message_ids": []}
    assert client_for(acme, user_id="bob").post("/v1/context", json={"user_id": "alice"}).status_code == 403


def test_a_namespace_keeps_other_namespaces_out(talk, api):
    ids = {
        space: api.remember(f"Pinned in {space}", pinned=True, namespace=space)["memory_id"] for space in ("", "a", "b")
    }
    assert set(talk.context("pinned", namespace="a")["memory_ids"]) == {ids[""], ids["a"]}


def test_the_sessions_agent_brings_its_environment_and_fitting_skills(talk, api):
    api.ok("PUT", "/v1/agents/helper/environment", {"environment": {"region": "eu-west"}})
    skill = {"agent_id": "helper", "name": "Refund an order", "trigger": "refund", "steps": ["Find the receipt"]}
    api.ok("POST", "/v1/skills", skill)
    talk.send("Hello", agent_id="helper")
    assert all(part in talk.context_text("I want a refund for my order") for part in ("eu-west", "Find the receipt"))
    assert "receipt" not in talk.context_text("How tall is Mount Kenya?")


def test_a_long_recalled_message_is_quoted_where_it_matches(talk, api):
    filler = "The rest of this guide is about other things entirely. " * 60
    Talk(api, session_id="old").say(reply(f"{filler}The boiler's reset switch is behind the flap. {filler}"))
    context = talk.context("Where is the boiler reset switch?")
    assert "reset switch is behind the flap" in context["messages"][0]["content"]
    assert context["token_count"] < 400
