"""A hit can be used as it is: a long message gives its passage, and a group's hit says who spoke."""

import random

import pytest

from memories.text.excerpts import densest_part, widened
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


def test_a_passage_leaves_out_what_is_hidden(api):
    text = f"{FILLER}I live in Leeds. {KEY} {FILLER}"
    send(api, [text])
    [memory] = [each for each in retrieve(api, "Leeds", include=["memories"])["items"] if "Leeds" in each["content"]]
    api.ok("DELETE", f"/v1/memories/{memory['memory_id']}?user_id=alice")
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
