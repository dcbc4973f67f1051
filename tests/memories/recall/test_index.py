"""The index through changes of embedder, the backlog, large pools, and the commands that work on it."""

import io
import json
import random

import pytest
from django.core.management import CommandError, call_command
from hypothesis import given
from hypothesis import strategies as st

from memories.models import Memory
from memories.models.index import Chunk, Entry, Posting
from memories.recall import meaning, ranking, search_memories
from memories.text.tokens import normalise, terms
from tenants.jobs import enqueue
from tests.fixtures.api import run_jobs


def command(*arguments):
    output = io.StringIO()
    call_command(*arguments, "--json", stdout=output)
    return json.loads(output.getvalue())


def signals(api, query):
    reply = api.ok("POST", "/v1/memories/retrieve", {"query": query, "user_id": "alice", "explain": True})
    return reply["by_meaning"], [item["content"] for item in reply["items"]]


def test_models_change_with_no_write_lost_and_no_vectors_mixed(api, in_acme, embedding_server):
    api.remember("first fact")
    embedding_server.use("wider", 12)
    api.remember("second fact")
    embedding_server.use("other", 8)
    assert signals(api, "first") == (False, ["first fact", "second fact"])
    api.remember("third fact")
    assert Chunk.objects.values("model").distinct().count() == 3
    assert signals(api, "second")[1][0] == "second fact"
    assert command("reembed")["embedded"] == 2
    assert Chunk.objects.values("model").distinct().count() == 1
    assert signals(api, "first")[0]
    assert command("reembed", "--tenant", "acme")["embedded"] == 0


def test_a_very_wide_model_works(api, embedding_server):
    embedding_server.use("huge", 4096)
    api.remember("Grows tomatoes")
    api.remember("Repairs clocks")
    assert signals(api, "clocks") == (True, ["Repairs clocks", "Grows tomatoes"])


def test_what_was_written_with_no_embedder_is_embedded_later(api, in_acme, settings):
    settings.MEMORYHUB_EMBEDDING_MODEL = "none"
    api.remember("Keeps two tortoises")
    api.remember("Rides a cargo bike")
    run_jobs()
    assert not Chunk.objects.exists()
    settings.MEMORYHUB_EMBEDDING_MODEL = ""
    enqueue("embed")
    run_jobs()
    assert signals(api, "pet reptiles") == (True, ["Keeps two tortoises", "Rides a cargo bike"])


def test_recall_goes_on_by_keywords_when_the_embedder_fails(api, embedding_server):
    api.remember("Grows tomatoes")
    api.remember("Repairs clocks")
    embedding_server.status = 400
    assert signals(api, "tomato") == (False, ["Grows tomatoes", "Repairs clocks"])


def test_erasing_a_memory_empties_its_index_rows(api, in_acme):
    memory_id = api.remember("The shed code is ZEBRA-5521")["memory_id"]
    assert all(model.objects.exists() for model in (Entry, Chunk, Posting))
    api.ok("DELETE", f"/v1/memories/{memory_id}?permanent=true")
    assert not any(model.objects.exists() for model in (Entry, Chunk, Posting))


def test_a_pool_that_is_shortlisted_gives_the_exact_results(api, embedding_server, monkeypatch):
    embedding_server.use("bag-of-words", 200)
    rng, words = random.Random(1), [f"w{a}{b}" for a in "abcdefghij" for b in "klmnopqrst"]
    items = [{"user_id": "alice", "content": " ".join(rng.sample(words, 8))} for _ in range(400)]
    api.ok("POST", "/v1/memories/batch", {"items": items})
    queries = [" ".join(rng.sample(words, 4)) for _ in range(10)]
    exact = [set(api.recall(query)) for query in queries]
    monkeypatch.setattr(meaning, "EXACT_NUMBERS", 0)
    monkeypatch.setattr(ranking, "SHORTLIST_LEAST", 30)
    assert sum(len(wanted & set(api.recall(query))) for query, wanted in zip(queries, exact, strict=True)) >= 47


def test_staff_search_reaches_every_owner_and_state_that_it_is_given(api, in_acme):
    kept = api.remember("Keeps two tortoises", "alice")["memory_id"]
    gone = api.remember("养了一只乌龟", "bob")["memory_id"]
    api.remember("The invoice is overdue", "carol")
    api.ok("DELETE", f"/v1/memories/{gone}")
    assert set(map(str, search_memories(Memory.objects.all(), "tortoise"))) == {kept, gone}
    assert list(map(str, search_memories(Memory.objects.filter(status="deleted"), "乌龟"))) == [gone]
    assert search_memories(Memory.objects.none(), "tortoise") == []
    assert list(map(str, search_memories(Memory.objects.filter(status="active"), "tortoise 乌龟", newest=1))) == [kept]


def test_staff_search_by_meaning_reaches_past_the_newest(api, in_acme, monkeypatch):
    monkeypatch.setattr("memories.recall.search.BEST_BY_MEANING", 1)
    old = api.remember("Loves espresso and cappuccino")["memory_id"]
    for content in ("The invoice is overdue", "Keeps two tortoises", "Lives in Porto"):
        api.remember(content, "bob")
    assert list(map(str, search_memories(Memory.objects.all(), "coffee", newest=2))) == [old]
    assert search_memories(Memory.objects.exclude(id=old), "coffee", newest=2) == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_eval_reports_recall_and_misses(api, tmp_path, encoding):
    memory_id = api.remember("Keeps two tortoises")["memory_id"]
    api.remember("周末常去图书馆学书法")
    cases = [
        {"query": "pets", "expected": [memory_id]},
        {"question": "书法", "user_id": "alice", "expected": ["图书馆", "TORTOISES"]},
    ]
    file = tmp_path / "questions.jsonl"
    file.write_text("\r\n\r\n".join(json.dumps(case, ensure_ascii=False) for case in cases), encoding)
    found = command("eval", file, "--tenant", "acme", "--user-id", "alice", "--top-k", "1")
    assert found["recall"] == 0.75
    assert found["misses"] == [{"query": "书法", "expected": "TORTOISES", "rank": 2, "first": "周末常去图书馆学书法"}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no questions"),
        ('{"query": "a", "expected": "b", "user_id": "c"}\n{"query"', "at line 2"),
        ('[{"query": "a", "user_id": "c"}]', "Question 1: expected"),
        ('{"query": "a", "expected": "b"}', "--user-id"),
    ],
)
def test_eval_says_what_is_wrong_with_a_file(acme, tmp_path, text, message):
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(CommandError, match=message):
        command("eval", tmp_path / "bad.json", "--tenant", "acme")


@given(st.text())
def test_a_text_and_its_normal_form_have_the_same_terms(text):
    assert normalise(normalise(text)) == normalise(text)
    assert terms(normalise(text)) == terms(text)
