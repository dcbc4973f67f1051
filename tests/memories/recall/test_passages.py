"""A hit can be used as it is: a long message gives its passage, and a group's hit says who spoke."""

import random

import pytest

from memories.conversations.summary.entries import SummaryEntry, as_sections, dump_entries, load_entries, roll
from memories.models import Message
from memories.models.withdrawal import HiddenPassage
from memories.text.excerpts import densest_part, widened
from tenants.scope import tenant_scope
from tests.memories.recall.test_messages import retrieve, send

FILLER = "".join(f"Batch {number} was checked and packed on schedule. " for number in range(60))
KEY = "The spare key is under the blue flowerpot."


def hit(api, query):
    return retrieve(api, query, include=["messages"])["items"][0]


@pytest.mark.parametrize("query", ["Where is the spare key?", "How can I unlock my door?"])
def test_a_long_message_gives_the_passage_and_its_place(api, query):
    text = f"{FILLER}\n{KEY} It opens the front entrance when we are locked out of the house.\n{FILLER}"
    send(api, [{"content": text, "name": "Anna"}], extract=False)
    item = hit(api, query)
    place = item["passage"]
    assert KEY in item["content"] and len(item["content"]) <= 1000
    assert text[place["start"] : place["end"]] == item["content"] and place["message_length"] == len(text)


def test_a_short_message_is_whole(api):
    send(api, [KEY], extract=False)
    item = hit(api, "spare key")
    assert item["content"] == KEY and "passage" not in item and item["speaker"] is None


def test_a_passage_leaves_out_what_is_hidden(api, acme):
    text = f"{FILLER}I live in Leeds. {KEY} {FILLER}"
    [message_id] = send(api, [text], extract=False)
    with tenant_scope(acme):
        message, start = Message.objects.get(id=message_id), text.index("I live")
        HiddenPassage.objects.create(owner=message.owner, message=message, kind="said", start=start, end=start + 16)
    item = hit(api, "spare key")
    assert "Leeds" not in item["content"] and "[…]" in item["content"] and KEY in item["content"]
    assert KEY in text[item["passage"]["start"] : item["passage"]["end"]]
    assert "Leeds" not in hit(api, "Leeds")["content"]


def test_a_groups_hits_say_who_spoke(api):
    said = {"Anna": "I live in Graz.", "Marc": "I live in Lyon."}
    send(api, [{"role": "user", "name": name, "content": text} for name, text in said.items()])
    for kind in ("memories", "messages"):
        items = retrieve(api, "Who lives where?", include=[kind])["items"]
        assert {item["speaker"]: item["content"].rstrip(".") + "." for item in items} == said


def test_any_text_gives_a_passage_within_bounds():
    rng = random.Random(1)
    for _ in range(200):
        text = "".join(rng.choices(["city ", "cities. ", "钥匙", "。", "\n", "x" * 40, " "], k=rng.randint(1, 80)))
        core, share = densest_part(text, "which city has the 钥匙", 40)
        start, end = widened(text, core, 100)
        assert 0 <= start <= end <= len(text) and end - start <= 100
        assert not share or start <= core.start < core.end <= end


def test_profile_and_context_keep_speakers_apart(api):
    said = [("Anna", "I live in Graz."), ("Marc", "I live in Lyon."), ("Marc", "Always answer in French.")]
    send(api, [{"role": "user", "name": name, "content": text} for name, text in said])
    topics = api.ok("GET", "/v1/profile?user_id=alice")["topics"]
    known = {
        (memory["speaker"], memory["content"].rstrip(".") + ".") for topic in topics for memory in topic["memories"]
    }
    assert known == set(said)
    context = api.ok("POST", "/v1/context", {"user_id": "alice", "query": "Hello"})
    assert "only for Marc: Always answer in French" in context["messages"][0]["content"]


def test_summary_entries_of_two_speakers_stay_two():
    entries = [SummaryEntry("confirmed", "I agree.", (), speaker=name) for name in ("Anna", "Marc", "")]
    stored = load_entries(*dump_entries(roll([], entries)))
    assert as_sections(stored)["confirmed"] == ["Anna: I agree.", "Marc: I agree.", "I agree."]
