"""What is embedded for a query, and that one recall's embedding never affects another's."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from memories.providers.embedder import get_embedder
from tests.fixtures.conversations import Talk

PATH = "/v1/memories/retrieve"


def scores(api, query):
    items = api.ok("POST", PATH, {"query": query, "user_id": "alice"})["items"]
    return [(item["content"], item["score"]) for item in items]


@pytest.mark.parametrize("query", ["pet reptiles", "Is 4111 1111 1111 1111 my card?"])
def test_a_query_scores_the_same_each_time_even_if_the_policy_masks_it(api, query):
    api.remember("Keeps two tortoises")
    api.remember("Pays by card")
    assert scores(api, query) == scores(api, query)


def test_a_head_start_is_only_for_a_known_client_and_serves_unless_the_query_is_masked(api, client_for, monkeypatch):
    api.remember("Keeps two tortoises")
    embedder, asked = get_embedder(), []
    prepare = embedder.prepare_queries
    monkeypatch.setattr(embedder, "prepare_queries", lambda some: asked.extend(some) or prepare(some))
    assert client_for().post(PATH, json={"query": "cars", "user_id": "alice"}).status_code == 401
    assert api.post(PATH, json={"query": "boats", "top_k": 0}).status_code == 400
    api.recall("pets")
    assert asked == ["boats", "pets"]
    api.recall("Is 4111 1111 1111 1111 my card?")
    assert "4111" not in asked[-1]


def test_a_follow_up_is_mixed_with_its_turns(api):
    talk = Talk(api)
    for fact in ("The kiln costs 900 euros", "The van costs 7,000 euros"):
        api.remember(fact)
    talk.say("Tell me about the van", extract=False)
    first, second = (talk.context("what does it cost?", top_k=1) for _ in range(2))
    assert first == second
    assert "The van costs" in first["messages"][0]["content"]


def test_a_query_that_cannot_be_embedded_fails_no_other(api, monkeypatch):
    api.remember("Keeps two tortoises")
    embedder = get_embedder()
    prepare = embedder.prepare_queries
    monkeypatch.setattr(embedder, "prepare_queries", lambda some: (lambda: 1 / 0) if "bad" in some else prepare(some))
    assert api.post(PATH, json={"query": "bad", "user_id": "alice"}).status_code == 500
    assert api.recall("pets") == ["Keeps two tortoises"]


def test_recalls_at_once_get_what_each_gets_alone(api):
    for fact in ("Keeps two tortoises", "Pays by card", "对花生过敏", "The kiln costs 900 euros"):
        api.remember(fact)
    queries = ["pets", "Is 4111 1111 1111 1111 my card?", "我不能吃什么？", "pottery " * 150, *map(str, range(12))]
    alone = [scores(api, query) for query in queries]
    with ThreadPoolExecutor(len(queries)) as callers:
        assert list(callers.map(lambda query: scores(api, query), queries)) == alone


def test_nothing_is_embedded_for_a_stranger(client_for, embedding_server):
    assert client_for().post(PATH, json={"query": "pets", "user_id": "alice"}).status_code == 401
    assert "pets" not in str(embedding_server.requests)


def test_an_endpoint_is_sent_nothing_that_the_policy_has_not_seen(api, embedding_server):
    api.remember("Pays by card")
    for _ in range(2):
        api.recall("Is 4111 1111 1111 1111 my card?")
    assert "4111" not in str([body for _, body in embedding_server.requests])


@pytest.mark.parametrize(
    "body", [b"[1]", b"{", b"\xff", b'{"query": [1]}', b'{"query": "\\ud800"}', b'{"query": "a\\u0000"}', b"[" * 4000]
)
def test_a_bad_body_is_refused_as_usual(api, body):
    api.remember("Keeps two tortoises")
    api.recall("pets")
    assert api.post(PATH, content=body).status_code in (400, 422)
