import pytest

from tests.fixtures.upkeep import reread


def entities(api, user_id="alice", **query):
    return {each["name"]: each for each in api.ok("GET", "/v1/entities", params={"user_id": user_id, **query})["items"]}


def opened(api, entity, **query):
    return api.get(f"/v1/entities/{entity['entity_id']}", params=query)


def test_an_entity_has_aliases_memories_and_dated_relations(api):
    runs = api.remember("Robert runs Project Atlas", valid_from="2024-03-01T00:00:00Z")
    api.remember("Robert, also known as Bob, plays chess")
    api.remember("My colleague Bob works at Globex")
    listed = entities(api)
    assert {name: each["kind"] for name, each in listed.items()} == {
        "Robert": "person",
        "Project Atlas": "project",
        "Globex": "organisation",
    }
    robert = opened(api, listed["Robert"]).json()
    assert (robert["aliases"], len(robert["memories"])) == (["Bob"], 3)
    assert {each["name"] for each in robert["neighbours"]} == {"Project Atlas", "Globex"}
    relations = {each["predicate"]: each for each in robert["relations"]}
    assert (relations["leads"]["memory_id"], relations["leads"]["valid_from"]) == (
        runs["memory_id"],
        runs["valid_from"],
    )
    assert relations["works_with"]["object"] is None
    assert list(entities(api, name="bob")) == ["Robert"]


def test_the_graph_follows_corrections_and_can_be_read_as_it_was(api):
    api.remember("Maria runs Atlas", key="lead", valid_from="2024-01-01T00:00:00Z")
    api.remember("Ken runs Atlas", key="lead", valid_from="2024-06-01T00:00:00Z")
    typo = api.remember("Bought it", entities=["Globez"])
    api.ok("PATCH", f"/v1/memories/{typo['memory_id']}", {"entities": ["Globex"]})
    assert set(entities(api)) == {"Ken", "Atlas", "Globex"}
    assert set(entities(api, as_of="2024-03-01T00:00:00Z")) == {"Maria", "Atlas"}


@pytest.mark.parametrize(
    ("chain", "decoy", "query"),
    [
        (
            ["Lin depends on Atlas", "Maria runs Atlas"],
            "{} runs the {} project",
            "who runs the project that Lin depends on?",
        ),
        (["小林依赖星河项目", "星河项目由王建国负责"], "{1}项目由{0}负责", "小林依赖的项目是谁负责的？"),
    ],
)
def test_recall_follows_relations(api, chain, decoy, query):
    people = ["Ken", "Ola", "Tariq", "Uma", "Vic"] if query.isascii() else ["赵敏", "李娜", "陈刚", "周杰", "孙丽"]
    projects = (
        ["Borealis", "Cygnus", "Draco", "Fornax", "Gemini"]
        if query.isascii()
        else ["天枢", "青鸟", "北斗", "长风", "云帆"]
    )
    for content in [*chain, *map(decoy.format, people, projects)]:
        api.remember(content)
    assert set(api.recall(query, top_k=2)) == set(chain)


def test_an_entity_shows_only_what_its_reader_may_recall(api, other_api, client_for, acme):
    api.ok("PUT", "/v1/teams/crew/members", {"user_ids": ["alice", "bob"]})
    api.remember("Maria runs Atlas", access_scope="team", team_id="crew")
    api.remember("Atlas, also known as Nightjar, depends on Kestrel")
    shared, secret = entities(api, "bob")["Atlas"], entities(api)["Kestrel"]
    assert entities(api)["Atlas"]["memory_count"] == 2

    bob = client_for(acme, ["read"], user_id="bob")
    for reply in (opened(bob, shared), opened(api, shared), opened(api, shared, user_id="bob")):
        assert "Maria" in reply.text
        assert "Nightjar" not in reply.text and "Kestrel" not in reply.text
    strangers = (bob, other_api, client_for(acme, ["read"], agent_id="clerk"))
    assert [opened(client, secret).status_code for client in (api, *strangers)] == [200, 404, 404, 404]
    assert bob.get("/v1/entities?user_id=alice").status_code == 403

    api.ok("PUT", "/v1/teams/crew/members", {"user_ids": ["alice"]})
    assert (entities(bob, "bob"), opened(bob, shared).status_code) == ({}, 404)


def test_entities_are_paged(api):
    api.remember("Met Ann, Bea and Cyd")
    first = api.ok("GET", "/v1/entities?user_id=alice&limit=2")
    rest = entities(api, cursor=first["next_cursor"])
    assert sorted([*(each["name"] for each in first["items"]), *rest]) == ["Ann", "Bea", "Cyd"]
    assert api.get("/v1/entities?user_id=alice&cursor=x").status_code == 400


def test_the_profile_is_what_is_true_now_by_topic(api, other_api):
    api.remember("Lives in Leeds", key="city")
    api.remember("Lives in Porto", key="city")
    api.remember("我对花生过敏")
    api.remember("Keeps bees", metadata={"topic": "bees"})
    api.remember("Had soup for lunch", memory_type="event")
    api.remember("Drinks tea", user_id="bob", access_scope="global")
    doubted = api.remember("Drinks coffee")
    api.ok("POST", f"/v1/memories/{doubted['memory_id']}/feedback", {"signal": "wrong"})
    topics = api.ok("GET", "/v1/profile?user_id=alice")["topics"]
    assert {topic["topic"]: [each["content"] for each in topic["memories"]] for topic in topics} == {
        "health": ["我对花生过敏"],
        "home": ["Lives in Porto"],
        "bees": ["Keeps bees"],
    }
    assert reread(api, doubted)["status"] == "active"
    assert other_api.ok("GET", "/v1/profile?user_id=alice") == {"user_id": "alice", "fields": {}, "topics": []}
