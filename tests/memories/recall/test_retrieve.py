"""What `POST /v1/memories/retrieve` finds among memories, and what it never returns."""

import pytest

from memories.models.recalls import Recall
from memories.recall import RELEVANT, flush_recalls

BUDGET = "客户华东区项目预算为 100 万，决策人是张总。"
REPORT = "Prefers the weekly report on Friday afternoons"
FACTS = [BUDGET, REPORT, "Is allergic to peanuts", "周末常去图书馆学书法", "打印机型号是XK-220", "Rides a cargo bike"]


def retrieve(api, query, **fields):
    return api.ok("POST", "/v1/memories/retrieve", {"query": query, "user_id": "alice", **fields})


def remember_all(api, contents, **fields):
    items = [{"content": content, "user_id": "alice", **fields} for content in contents]
    assert {item["status"] for item in api.ok("POST", "/v1/memories/batch", {"items": items})["items"]} == {201}


def test_two_memories_are_told_apart_by_meaning(api):
    remember_all(api, [BUDGET, REPORT])
    assert api.recall("谁拍板华东项目？") == [BUDGET, REPORT]
    assert api.recall("when should I send the status update?") == [REPORT, BUDGET]
    assert api.recall("Who decides on the East China project?")[0] == BUDGET


def test_an_item_is_the_whole_memory_with_a_score(api):
    written = api.remember(REPORT, agent_id="scribe", metadata={"source": "日历"}, entities=["Friday"])
    [item] = retrieve(api, "weekly report")["items"]
    assert 0.5 < item.pop("score") <= 1
    assert item == {"kind": "memory", **api.ok("GET", f"/v1/memories/{written['memory_id']}")}


def test_keywords_work_with_no_embedder(api, settings):
    settings.MEMORYHUB_EMBEDDING_MODEL = "none"
    remember_all(api, FACTS)
    for query, wanted in [("书法", FACTS[3]), ("xk-220", FACTS[4]), ("ＸＫ－２２０", FACTS[4]), ("riding", FACTS[5])]:
        assert api.recall(query, min_score=RELEVANT) == [wanted]


def test_a_fact_at_the_end_of_a_long_memory_is_found_by_meaning(api):
    long = "The committee went through the agenda item by item. " * 40 + "My daughter plays the violin."
    remember_all(api, [*FACTS, long])
    assert api.recall("Which musical instrument does the child have?")[0] == long


def test_an_off_topic_query_scores_low(api):
    remember_all(api, FACTS)
    for query in ["What is the capital of Australia?", "帮我解释一下量子纠缠", "thanks"]:
        assert api.recall(query, min_score=RELEVANT) == []
    assert api.recall("Can she eat satay with nuts in it?", min_score=RELEVANT) == ["Is allergic to peanuts"]


def test_importance_and_recency_tip_close_calls(api):
    api.remember("The gate code is 1111", importance=0.9)
    api.remember("The gate code is 2222", importance=0.2)
    api.remember("The desk is on floor 4", valid_from="2026-12-01T00:00:00Z")
    api.remember("The desk is on floor 5", valid_from="2019-01-01T00:00:00Z")
    assert api.recall("gate code")[0] == "The gate code is 1111"
    assert api.recall("Which floor is the desk on?")[0] == "The desk is on floor 4"


def test_a_second_hop_reaches_what_the_query_does_not_name(api):
    projects = ["Maria runs Atlas", "Ken runs Borealis", "Omar runs Cygnus", "Lin depends on Atlas"]
    remember_all(api, FACTS + projects)
    assert set(api.recall("who runs the project that Lin depends on?", top_k=2)) == {projects[0], projects[3]}


def test_only_the_owner_and_the_tenant_recall(api, other_api, client_for, acme):
    api.remember("Alice's locker is 114")
    api.remember("The lockers are in the basement", user_id="bob", access_scope="global")
    api.remember("The agent's locker is 7", user_id=None, agent_id="porter")
    shared = ["The lockers are in the basement"]
    assert set(api.recall("locker", agent_id="porter")) == {"Alice's locker is 114", *shared}
    assert api.recall("locker", "bob") == api.recall("locker", "nobody") == shared
    assert set(api.recall("locker", None, agent_id="porter")) == {"The agent's locker is 7", *shared}
    assert other_api.recall("locker") == []
    bob = client_for(acme, ["read"], user_id="bob")
    assert bob.recall("locker", None) == shared
    assert bob.recall("locker", None, filters={"user_id": "alice"}) == []
    assert bob.post("/v1/memories/retrieve", json={"query": "locker", "user_id": "alice"}).status_code == 403


def test_a_key_bound_to_an_agent_recalls_only_that_agents_rows(api, client_for, acme):
    api.remember("Told the doctor about a rash", agent_id="doctor")
    api.remember("Told the banker about a loan", agent_id="banker")
    api.remember("Told nobody about a secret")
    banker = client_for(acme, ["read"], agent_id="banker")
    assert banker.recall("told") == ["Told the banker about a loan"]
    assert retrieve(banker, "rash", explain=True)["left_out"] == []


def test_what_has_ended_is_left_out_with_its_reason(api):
    deleted = api.remember("Parks in bay 12")["memory_id"]
    api.ok("DELETE", f"/v1/memories/{deleted}")
    expired = api.remember("Parks in bay 13", expires_at="2020-01-01T00:00:00Z")["memory_id"]
    replaced = api.remember("Parks in bay 14", key="bay")["memory_id"]
    api.remember("Parks in bay 15", key="bay")
    reply = retrieve(api, "parking bay", explain=True)
    assert [item["content"] for item in reply["items"]] == ["Parks in bay 15"]
    assert reply["items"][0]["signals"].keys() >= {"meaning", "keyword_coverage", "recency"}
    reasons = {each["id"]: each["reason"] for each in reply["left_out"]}
    assert reasons == {deleted: "deleted", expired: "expired", replaced: "superseded"}
    api.ok("POST", f"/v1/memories/{deleted}/restore", {})
    assert "Parks in bay 12" in api.recall("parking bay")


def test_an_edit_replaces_the_old_words(api):
    memory_id = api.remember("Lives in Leeds")["memory_id"]
    api.ok("PATCH", f"/v1/memories/{memory_id}", {"content": "Keeps two tortoises"})
    assert api.recall("Leeds", min_score=RELEVANT) == []
    assert api.recall("pet reptiles", min_score=RELEVANT) == ["Keeps two tortoises"]


def test_as_of_gives_what_was_true_then(api):
    api.remember("Lives in Leeds", key="home", valid_from="2023-01-01T00:00:00Z")
    api.remember("Lives in Porto", key="home", valid_from="2024-01-01T00:00:00Z")
    assert api.recall("home town") == ["Lives in Porto"]
    assert api.recall("home town", as_of="2023-06-01") == ["Lives in Leeds"]
    assert api.recall("home town", as_of="2022-06-01") == []


@pytest.mark.parametrize(
    "filters",
    [
        {"namespace": "100%s '); --"},
        {"memory_type": "preference"},
        {"metadata": {"tags": ["%(a)s"]}},
        {"min_importance": 0.8},
        {"agent_id": "barista"},
        {"entity": "Oolong"},
    ],
)
def test_filters_narrow_before_ranking(api, filters):
    remember_all(api, [f"Drinks coffee number {number}" for number in range(3)])
    fields = {"namespace": "100%s '); --", "memory_type": "preference", "importance": 0.9, "agent_id": "barista"}
    api.remember("Likes oolong", metadata={"tags": ["%(a)s", "b"]}, entities=["Oolong"], **fields)
    assert api.recall("coffee", top_k=1, filters=filters) == ["Likes oolong"]


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({"user_id": None}, "user_id"),
        ({"query": " "}, "query"),
        ({"query": "x" * 32_001}, "query"),
        ({"top_k": 101}, "top_k"),
        ({"include": ["notes"]}, "include"),
        ({"filters": {"colour": "red"}}, "filters.colour"),
        ({"as_of": "soon"}, "as_of"),
    ],
)
def test_a_bad_request_names_its_field(api, body, named):
    reply = api.post("/v1/memories/retrieve", json={"query": "tea", "user_id": "alice", **body})
    assert reply.status_code == 400
    assert named in reply.json()["detail"]


@pytest.mark.parametrize("query", ["?", "the", "😀", "in 9999-12-31 or 0001-01-01", "很长的问题" * 6000, "%s {} \\"])
def test_odd_queries_are_answered(api, query):
    remember_all(api, ["!!!", REPORT])
    assert len(api.recall(query, explain=True)) == 2


def test_a_batch_answers_in_order(api):
    remember_all(api, [BUDGET, REPORT])
    items = [{"query": query, "user_id": "alice", "top_k": 1} for query in ("report", "预算")]
    reply = api.ok("POST", "/v1/memories/retrieve/batch", {"items": items})
    assert [each["items"][0]["content"] for each in reply["items"]] == [REPORT, BUDGET]
    assert api.post("/v1/memories/retrieve/batch", json={"items": items * 26}).status_code == 400
    ownerless = api.post("/v1/memories/retrieve/batch", json={"items": [*items, {"query": "tea"}]})
    assert ownerless.json()["detail"].startswith("items[2].user_id")


def test_a_recall_is_logged(api, in_acme):
    memory_id = api.remember(REPORT)["memory_id"]
    api.recall("report")
    flush_recalls()
    record = Recall.objects.get()
    assert (record.subject.external_id, record.purpose) == ("alice", "retrieve")
    assert list(map(str, record.memory_ids)) == [memory_id]


def test_a_bare_keyword_is_not_taken_for_a_question_of_general_knowledge(api):
    api.remember("Drives a blue Toyota Yaris")
    assert api.recall("car", min_score=RELEVANT) == ["Drives a blue Toyota Yaris"]
    assert api.recall("Who invented the steam engine?", min_score=RELEVANT) == []
