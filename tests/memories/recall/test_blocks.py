"""Blocks change how soon a pool is read, and nothing else: not what is found, nor what outlives an erasure."""

import random
import threading
from datetime import timedelta

import numpy as np
import pytest
import time_machine
from django.db import connection, transaction
from django.utils import timezone

from audit.actor import COMMAND
from memories.models.index import Block, Entry
from memories.providers.embedder import get_embedder
from memories.recall import RecallQuery, meaning, packing, pool, recall, scan
from memories.recall.packing import pack_waiting
from memories.store import blocks
from memories.store.access import Caller
from tenants.scope import tenant_scope
from tests.fixtures.api import run_jobs
from tests.fixtures.conversations import Talk

PATH = "/v1/memories/retrieve"
WORDS = [f"w{a}{b}" for a in "abcdefghij" for b in "klmnopqrst"]


@pytest.fixture(autouse=True)
def _packed_only_by_hand(embedding_server, monkeypatch, in_acme):
    embedding_server.use("bag-of-words", 200)
    monkeypatch.setattr(blocks, "PACK_FROM", 10**9)
    monkeypatch.setattr(packing, "SETTLED_AFTER", 10**9)
    monkeypatch.setattr(blocks, "BLOCK_ENTRIES", 16)


def write(api, count, rng, **fields):
    items = [{"user_id": "alice", "content": " ".join(rng.sample(WORDS, 6)), **fields} for _ in range(count)]
    return [item["memory_id"] for item in api.ok("POST", "/v1/memories/batch", {"items": items})["items"]]


def pack_all():
    embedder = get_embedder()
    audiences = set(Entry.objects.values_list("audience_id", flat=True))
    return sum(blocks.pack(each, blocks.Space(embedder.model_id, embedder.dimensions)) for each in audiences)


def packed_ids():
    return {each for ids in Block.objects.values_list("ids", flat=True) for each in np.frombuffer(ids, ">i8").tolist()}


def totals(api, query, user_id="alice", **fields):
    """The whole pool: each item's total, by its content."""
    body = {"query": query, "user_id": user_id, "top_k": 100, "explain": True, **fields}
    return {item["content"]: sum(item["signals"].values()) for item in api.ok("POST", PATH, body)["items"]}


def assert_as_without_blocks(api, query, monkeypatch, read_whole=False, **fields):
    found = totals(api, query, **fields)
    with monkeypatch.context() as patch:
        patch.setattr(
            scan, "_BLOCKS_AND_GAPS", scan._BLOCKS_AND_GAPS.replace("AND ends_at >", "AND false AND ends_at >")
        )
        if not read_whole:
            patch.setattr(scan, "LOOSE_READ_WHOLE", 0)
        assert found == pytest.approx(totals(api, query, **fields), abs=0.15)
    return set(found)


@pytest.mark.parametrize("read_whole", [True, False])
def test_any_mix_of_blocks_and_loose_entries_ranks_as_the_rows_do(api, monkeypatch, read_whole):
    if not read_whole:
        monkeypatch.setattr(blocks, "WHOLE_NUMBERS", 200)
    rng = random.Random(3)
    api.ok("PUT", "/v1/teams/sales/members", {"user_ids": ["alice", "bob"]})
    ids = write(api, 30, rng) + write(api, 5, rng, user_id="bob", access_scope="team", team_id="sales")
    write(api, 5, rng, user_id="bob")
    turns = [{"role": role, "content": " ".join(rng.sample(WORDS, 5))} for role in ("user", "assistant") * 8]
    Talk(api).say(*turns)
    changes = [
        lambda: ids.extend(write(api, 2, rng)),
        lambda: api.ok("PATCH", f"/v1/memories/{rng.choice(ids)}", {"content": " ".join(rng.sample(WORDS, 6))}),
        lambda: api.ok("PATCH", f"/v1/memories/{rng.choice(ids)}", {"importance": rng.random()}),
        lambda: api.ok("DELETE", f"/v1/memories/{ids.pop(rng.randrange(len(ids)))}"),
        lambda: api.ok("DELETE", f"/v1/memories/{ids.pop(rng.randrange(len(ids)))}?permanent=true"),
    ]
    assert pack_all() >= 4
    for change in changes * 2:
        change()
        assert_as_without_blocks(api, " ".join(rng.sample(WORDS, 4)), monkeypatch)
        if rng.random() < 0.5:
            pack_all()
    assert Block.objects.exclude(vectors=None).filter(audience_id__in=alices()).exists() == read_whole


@pytest.mark.parametrize("read_whole", [True, False])
def test_filters_and_as_of_choose_among_the_blocks(api, monkeypatch, read_whole):
    if not read_whole:
        monkeypatch.setattr(blocks, "WHOLE_NUMBERS", 200)
    rng, old = random.Random(5), {"valid_from": "2020-01-01T00:00:00Z"}
    write(api, 20, rng, namespace="work", **old)
    write(api, 20, rng, namespace="home")
    write(api, 5, rng, user_id="bob", namespace="work", **old)
    api.remember("wak lives in Graz", key="city", **old)
    api.remember("wak lives in Lyon", key="city")
    Talk(api).say("wak said just now", extract=False)
    pack_all()
    write(api, 2, rng, namespace="work", **old)
    work, read = set(api.listed(user_id="alice", namespace="work")), []
    read_parts = pool.read_parts
    monkeypatch.setattr(pool, "read_parts", lambda *asked: read.append(parts := read_parts(*asked)) or parts)

    for fields, expected in (
        ({"filters": {"namespace": "work"}}, work),
        ({"as_of": "2021-01-01T00:00:00Z"}, work | {"wak lives in Graz"}),
        ({"include": ["messages"]}, {"wak said just now"}),
        ({"filters": {"namespace": "none"}}, set()),
    ):
        read.clear()
        assert assert_as_without_blocks(api, "wak wbl wcm", monkeypatch, read_whole, **fields) == expected
        assert len(read[0]) > Block.objects.filter(audience_id__in=alices()).count() > 1


def alices():
    return Entry.objects.filter(owner__external_id="alice").values("audience_id")


def test_a_recall_has_its_audiences_packed_and_nobody_elses(api, monkeypatch):
    monkeypatch.setattr(blocks, "PACK_FROM", 8)
    write(api, 20, random.Random(1))
    write(api, 20, random.Random(2), user_id="bob")
    api.recall("wak")
    pack_waiting()
    assert packed_ids() == set(Entry.objects.filter(owner__external_id="alice").values_list("id", flat=True))


def test_a_few_entries_are_packed_once_they_have_stopped_changing(api, monkeypatch):
    monkeypatch.setattr(packing, "SETTLED_AFTER", 3)
    for seed in range(3):
        write(api, 1, random.Random(seed))
        api.recall("wak"), api.recall("wak")
    pack_waiting()
    assert packed_ids() == set()
    api.recall("wak")
    pack_waiting()
    assert len(packed_ids()) == 3


def test_a_long_history_is_packed_before_its_first_recall(api, monkeypatch):
    monkeypatch.setattr(blocks, "PACK_FROM", 8)
    Talk(api).say(*WORDS[:7])
    assert packed_ids() == set()
    Talk(api, session_id="s2").say(*WORDS[7:12])
    assert packed_ids() == set(Entry.objects.values_list("id", flat=True))


@pytest.mark.parametrize(
    "remove",
    [
        lambda api, memory_id: api.ok("DELETE", f"/v1/memories/{memory_id}"),
        lambda api, memory_id: api.ok("DELETE", f"/v1/memories/{memory_id}?permanent=true"),
        lambda api, memory_id: api.ok("PATCH", f"/v1/memories/{memory_id}", {"content": "The shed has no lock"}),
        lambda api, memory_id: api.ok("POST", "/v1/redactions", {"user_id": "alice", "text": "ZEBRA5521"}),
        lambda api, memory_id: api.ok("POST", "/v1/erasures", {"user_id": "alice"}),
    ],
)
@pytest.mark.parametrize("scope", ["private", "global"])
def test_no_block_outlives_the_text_that_it_was_made_of(api, remove, scope):
    write(api, 3, random.Random(1), user_id="bob", access_scope=scope)
    memory_id = api.remember("The shed code is ZEBRA5521", access_scope=scope)["memory_id"]
    entry_id = Entry.objects.get(memory=memory_id).id
    pack_all()
    assert entry_id in packed_ids()
    remove(api, memory_id)
    run_jobs()
    assert entry_id not in packed_ids()
    assert not any("ZEBRA" in content for user in ("alice", "bob") for content in api.recall("ZEBRA5521", user))


def test_a_memory_that_stops_being_shared_leaves_the_shared_block(api):
    memory_id = api.remember("The shed code is ZEBRA5521", access_scope="global")["memory_id"]
    api.remember("Grows tomatoes", "bob")
    pack_all()
    assert len(api.recall("shed code", "bob")) == 2
    api.ok("PATCH", f"/v1/memories/{memory_id}", {"access_scope": "private"})
    assert api.recall("shed code", "bob") == ["Grows tomatoes"]
    assert api.recall("shed code") == ["The shed code is ZEBRA5521"]


def test_a_merged_users_memories_are_found_among_the_packed_ones(api):
    api.remember("Grows tomatoes")
    api.remember("Repairs clocks", "guest")
    api.remember("Keeps bees")
    pack_all()
    api.finish(api.ok("POST", "/v1/users/merge", {"from_user_id": "guest", "user_id": "alice"}))
    assert api.recall("clocks")[0] == "Repairs clocks"


def test_a_block_is_passed_over_once_one_of_its_memories_expires(api):
    api.remember("Grows tomatoes")
    api.remember("Parked on level two", expires_at=(timezone.now() + timedelta(hours=1)).isoformat())
    pack_all()
    with time_machine.travel(timezone.now() + timedelta(hours=2)):
        query = RecallQuery("parked", user_id="alice", log=False)
        assert [item.content for item in recall(Caller(COMMAND), query).items] == ["Grows tomatoes"]
        assert (pack_all(), len(packed_ids())) == (1, 1)


def test_blocks_of_another_model_are_not_read(api, embedding_server):
    api.remember("Grows tomatoes")
    pack_all()
    embedding_server.use("other", 8)
    reply = api.ok("POST", PATH, {"query": "tomato", "user_id": "alice", "explain": True})
    assert (reply["by_meaning"], reply["items"][0]["content"]) == (False, "Grows tomatoes")


def test_nothing_is_packed_under_a_change_that_is_not_yet_committed(api, acme):
    first, _ = write(api, 2, random.Random(1))
    changed, done = threading.Event(), threading.Event()

    def change_slowly():
        with tenant_scope(acme), transaction.atomic():
            Entry.objects.filter(memory=first).update(current_until=None)
            changed.set()
            done.wait(30)
        connection.close()

    writer = threading.Thread(target=change_slowly)
    writer.start()
    changed.wait(30)
    made = pack_all()
    done.set()
    writer.join()
    assert (made, pack_all(), len(packed_ids())) == (0, 1, 1)


def test_a_packed_pool_that_is_shortlisted_gives_the_exact_results(api, monkeypatch):
    rng = random.Random(1)
    write(api, 200, rng)
    queries = [" ".join(rng.sample(WORDS, 4)) for _ in range(5)]
    exact = [set(api.recall(query)) for query in queries]
    monkeypatch.setattr(meaning, "EXACT_NUMBERS", 0)
    pack_all()
    assert sum(len(wanted & set(api.recall(query))) for query, wanted in zip(queries, exact, strict=True)) >= 23
