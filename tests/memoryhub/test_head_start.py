"""A query that is embedded before its request is checked: for whom that is done, and that it changes no answer."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from memories.providers.embedder import get_embedder
from memories.recall import query_vector
from memoryhub import head_start
from tests.fixtures.conversations import Talk

PATH = "/v1/memories/retrieve"


@pytest.fixture
def ahead(monkeypatch):
    """The queries that got a head start."""
    queries = []

    def note(embedder, query, vector):
        queries.append(query)
        return query_vector.expect_query(embedder, query, vector)

    monkeypatch.setattr(head_start, "expect_query", note)
    return queries


def scores(api, query):
    items = api.ok("POST", PATH, {"query": query, "user_id": "alice"})["items"]
    return [(item["content"], item["score"]) for item in items]


@pytest.mark.parametrize("query", ["pet reptiles", "Is 4111 1111 1111 1111 my card?"])
def test_it_changes_no_score_even_if_the_policy_masks_the_query(api, ahead, query):
    api.remember("Keeps two tortoises")
    api.remember("Pays by card")
    without = scores(api, query)
    assert ahead == []
    assert scores(api, query) == without
    assert ahead == [query]


def test_a_follow_up_is_mixed_with_its_turns_either_way(api, ahead):
    talk = Talk(api)
    for fact in ("The kiln costs 900 euros", "The van costs 7,000 euros"):
        api.remember(fact)
    talk.say("Tell me about the van", extract=False)
    first, second = (talk.context("what does it cost?", top_k=1) for _ in range(2))
    assert (first, len(ahead)) == (second, 1)
    assert "The van costs" in first["messages"][0]["content"]


def test_a_fault_in_it_holds_up_no_request(api, monkeypatch):
    api.remember("Keeps two tortoises")
    api.recall("pets")
    monkeypatch.setattr(head_start, "prepare_query", lambda *_: 1 / 0)
    assert api.post(PATH, json={"query": "pets", "user_id": "alice"}).status_code == 500
    assert api.recall("pets") == ["Keeps two tortoises"]


def test_recalls_at_once_get_what_each_gets_alone(api, monkeypatch):
    for fact in ("Keeps two tortoises", "Pays by card", "对花生过敏", "The kiln costs 900 euros"):
        api.remember(fact)
    queries = ["pets", "Is 4111 1111 1111 1111 my card?", "我不能吃什么？", "pottery " * 150, *map(str, range(12))]
    alone, companies = [scores(api, query) for query in queries], []

    def note(embedder, queries):
        companies.append(queries)
        return query_vector.embed_together(embedder, queries)

    monkeypatch.setattr(head_start, "embed_together", note)
    with ThreadPoolExecutor(len(queries)) as callers:
        for _ in range(20):
            assert list(callers.map(lambda query: scores(api, query), queries)) == alone
            if any(len(company) > 2 for company in companies):
                return
    pytest.fail("No queries were embedded together.")


def lined_up(*queries):
    """Each query comes with a key of its own, which has been accepted."""
    get_embedder(wait=True)
    start, line = head_start.HeadStart(), []
    for query in queries:
        start.note({"HTTP_AUTHORIZATION": query}, 200)
        line.append(start.offer({"HTTP_AUTHORIZATION": query}, json.dumps({"query": query}).encode()))
        assert start.line_up(line[-1])
    return start, *line


class Panic(BaseException):
    pass


def test_a_query_that_cannot_be_embedded_fails_no_other(monkeypatch):
    start, first, bad, last = lined_up("pets", "bad", "kiln")
    embedder, split = first.embedder, first.embedder.split

    def panic_at_one(text):
        if text == "bad":
            raise Panic
        return split(text)

    monkeypatch.setattr(embedder, "split", panic_at_one)
    assert start.embed_from(first)

    assert isinstance(bad.vector.exception(0), Panic)
    for early in (first, last):
        assert np.array_equal(early.vector.result(0).vector, query_vector.embed_query(embedder, early.query).vector)


def test_nothing_more_is_embedded_for_a_key_that_is_refused_while_it_waits():
    start, *line = lined_up("pets", "refused", "kiln")
    start.note({"HTTP_AUTHORIZATION": "refused"}, 429)
    assert [start.embed_from(early) for early in line] == [True, False, True]
    assert [early.vector.done() for early in line] == [True, False, True]


def test_a_stranger_gets_none(api, client_for, ahead):
    api.remember("Keeps two tortoises")
    api.recall("pets")
    for _ in range(2):
        assert client_for().post(PATH, json={"query": "pets", "user_id": "alice"}).status_code == 401
    assert ahead == []


def test_an_endpoint_is_sent_nothing_that_the_policy_has_not_seen(api, ahead, embedding_server):
    api.remember("Pays by card")
    for _ in range(2):
        api.recall("Is 4111 1111 1111 1111 my card?")
    assert ahead == []
    assert "4111" not in str([body for _, body in embedding_server.requests])


@pytest.mark.parametrize(
    "body", [b"[1]", b"{", b"\xff", b'{"query": [1]}', b'{"query": "\\ud800"}', b'{"query": "a\\u0000"}', b"[" * 4000]
)
def test_a_bad_body_is_refused_as_usual(api, body):
    api.remember("Keeps two tortoises")
    api.recall("pets")
    assert api.post(PATH, content=body).status_code in (400, 422)
