"""mem0's own client, against the running server."""

import json
import uuid
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mem0 import AsyncMemoryClient, MemoryClient
from mem0.exceptions import AuthenticationError, MemoryNotFoundError, ValidationError

from memoryhub.compat.mem0.filters import ENTITIES, OPERATORS, OTHERS, TIMES
from tests.fixtures.api import run_jobs
from tests.fixtures.racing import run_async
from tests.fixtures.transfer import counts, imported

ALICE = {"user_id": "alice"}


@pytest.fixture
def mem0(server, api):
    return MemoryClient(api_key=api.key, host=f"{server}/mem0")


def put(client, text, **options):
    return client.add(text, infer=False, **(options or ALICE))["results"][0]["id"]


def texts(reply):
    return sorted(memory["memory"] for memory in reply["results"])


def event(client, reply):
    run_jobs()
    return client.client.get(f"/v1/event/{reply['event_id']}/").json()


def test_a_wrong_key_is_refused_at_once(server, db):
    with pytest.raises(ValueError, match="not valid"):
        MemoryClient(api_key="wrong", host=f"{server}/mem0")


def test_what_the_typescript_client_sends(api):
    picture = {"role": "user", "content": {"type": "image_url", "image_url": {"url": "https://a.example/cat.png"}}}
    body = ALICE | {"messages": [picture, {"role": "user", "content": "My cat is called Miso \ud83d"}]}
    for infer in (False, True):
        sent = json.dumps(body | {"infer": infer, "timestamp": 1700000000000})
        assert api.post("/mem0/v3/memories/add/", content=sent).status_code == 200
    asked = {"query": "cat", "filters": ALICE, "source": "OPENCLAW", "output_format": "v1.1", "reference_date": 1}
    [found] = api.ok("POST", "/mem0/v3/memories/search/", asked)["results"]
    assert (found["memory"], found["created_at"]) == ("My cat is called Miso \ufffd", "2023-11-14T22:13:20Z")


def test_a_memorys_life(mem0, api):
    memory_id = put(mem0, "Allergic to peanuts", **ALICE, run_id="r1", metadata={"a": 1}, timestamp=1700000000)
    put(mem0, "Drives a red van")
    [found, _] = mem0.search("which food must I avoid?", filters=ALICE)["results"]
    assert found.items() >= {"id": memory_id, "run_id": "r1", "metadata": {"a": 1}}.items()
    assert (0 < found["score"] <= 1, found["created_at"]) == (True, "2023-11-14T22:13:20Z")
    mem0.update(memory_id, text="Allergic to walnuts", expiration_date="2999-01-31")
    assert mem0.get(memory_id).items() >= {"memory": "Allergic to walnuts", "expiration_date": "2999-01-31"}.items()
    assert mem0.update(memory_id, expiration_date=None)["expiration_date"] is None
    assert mem0.feedback(memory_id, "POSITIVE")["feedback"] == "POSITIVE"
    mem0.delete(memory_id)
    assert api.listed() == ["Drives a red van"]
    for missing in (memory_id, "nonsense"):
        with pytest.raises(MemoryNotFoundError):
            mem0.get(missing)
    history = [(change["event"], change["old_memory"], change["new_memory"]) for change in mem0.history(memory_id)]
    assert history[:2] == [
        ("ADD", None, "Allergic to peanuts"),
        ("UPDATE", "Allergic to peanuts", "Allergic to walnuts"),
    ]
    assert history[-1] == ("DELETE", "Allergic to walnuts", None)


def test_inference_is_followed_by_polling(mem0):
    turns = [{"role": "user", "content": "I am allergic to shellfish."}, {"role": "assistant", "content": "Noted!"}]
    reply = mem0.add(turns, filters=ALICE, expiration_date="2999-01-31", custom_instructions="Food only")
    assert (reply["status"], "custom_instructions" in reply["message"]) == ("PENDING", True)
    done = event(mem0, reply)
    [memory] = mem0.get_all(filters=ALICE)["results"]
    assert (done["status"], [result["id"] for result in done["results"]]) == ("SUCCEEDED", [memory["id"]])
    assert ("shellfish" in memory["memory"], memory["run_id"], memory["expiration_date"]) == (True, None, "2999-01-31")


def test_the_async_client(server, api):
    async def scenario():
        async with AsyncMemoryClient(api_key=api.key, host=f"{server}/mem0") as client:
            await client.add("打印机型号是XK-220", run_id="r1", infer=False)
            return await client.search("打印机", filters={"run_id": "r1"})

    [found] = run_async(scenario())["results"]
    assert (found["memory"], found["user_id"], found["agent_id"]) == ("打印机型号是XK-220", None, None)


def test_paging_and_batches(mem0):
    ids = [put(mem0, f"Note {n}") for n in range(5)]
    pages = [mem0.get_all(filters=ALICE, page=page, page_size=2) for page in (1, 2, 3)]
    assert [(page["count"], len(page["results"]), bool(page["next"])) for page in pages] == [
        (5, 2, True),
        (5, 2, True),
        (5, 1, False),
    ]
    mem0.batch_update([{"memory_id": ids[0], "text": "Changed"}])
    with pytest.raises(MemoryNotFoundError):
        mem0.batch_delete([{"memory_id": ids[0]}, {"memory_id": str(uuid.uuid4())}])
    mem0.batch_delete([{"memory_id": memory_id} for memory_id in ids[1:]])
    assert texts(mem0.get_all(filters=ALICE)) == ["Changed"]


@pytest.fixture
def notes(mem0):
    put(mem0, "a tea", **ALICE, agent_id="bot", metadata={"n": 1, "tags": ["x"], "who": "Li"}, timestamp=1700000000)
    put(mem0, "b Tea", **ALICE, run_id="r1", app_id="shop", categories=["food"], metadata={"n": 5, "deep": {"k": 1}})
    put(mem0, "c", **ALICE, expiration_date="2999-01-31", metadata={"n": "text"})
    put(mem0, "d", user_id="bob", agent_id="bot")
    put(mem0, "e", agent_id="bot")


FILTERS = [
    (ALICE, "abc"),
    ({"user_id": "*"}, "abcd"),
    ({"user_id": {"in": ["bob", "nobody"]}}, "d"),
    ({"user_id": {"ne": "alice"}}, "de"),
    ({"OR": [{"user_id": "bob"}, {"run_id": "r1"}]}, "bd"),
    (ALICE | {"app_id": "shop"}, "b"),
    ({"AND": [ALICE], "OR": [{"agent_id": "bot"}, {"run_id": "*"}]}, "ab"),
    (ALICE | {"NOT": {"agent_id": "bot"}}, "bc"),
    (ALICE | {"NOT": [{"agent_id": "*"}, {"run_id": "r1"}]}, "c"),
    (ALICE | {"created_at": "2023-11-14"}, "a"),
    (ALICE | {"created_at": {"gte": "2023-01-01", "lte": "2023-11-14"}}, "a"),
    (ALICE | {"timestamp": {"gt": 1700000000}}, "bc"),
    (ALICE | {"expiration_date": "2999-01-31"}, "c"),
    (ALICE | {"expiration_date": {"ne": "2999-01-31"}}, "ab"),
    (ALICE | {"categories": {"in": ["food"]}}, "b"),
    (ALICE | {"categories": {"contains": "foo"}}, "b"),
    (ALICE | {"keywords": {"contains": "Tea"}}, "b"),
    (ALICE | {"keywords": {"icontains": "tea"}}, "ab"),
    (ALICE | {"keywords": {"contains": "%"}}, ""),
    (ALICE | {"metadata": {"n": 1}}, "a"),
    (ALICE | {"metadata": {"who": {"ne": "Li"}}}, "bc"),
    (ALICE | {"metadata": {"n": {"gt": 1}}}, "b"),
    (ALICE | {"metadata": {"n": {"nin": [1, 5]}}}, "c"),
    (ALICE | {"metadata": {"tags": {"contains": "x"}}}, "a"),
    (ALICE | {"metadata": {"n": {"contains": "ex"}}}, "c"),
    (ALICE | {"metadata": {"deep": {"k": 1}}}, "b"),
    (ALICE | {"metadata": {"eq": {"who": "Li"}}}, "a"),
    (ALICE | {"memory_ids": []}, ""),
]


def test_the_filter_grammar(mem0, notes):
    for filters, expected in FILTERS:
        assert "".join(text[0] for text in texts(mem0.get_all(filters=filters))) == expected, filters
        assert "".join(text[0] for text in texts(mem0.search("tea", filters=filters))) == expected, filters


def test_a_search_that_names_no_user_gets_no_users_memories(mem0, notes):
    assert texts(mem0.search("tea", filters={"agent_id": "bot"})) == ["e"]
    assert texts(mem0.search("tea", filters={"OR": [{"user_id": "bob"}, {"agent_id": "bot"}]})) == ["d", "e"]


def test_a_filter_is_never_dropped(mem0, notes):
    refused = [{}, ALICE | {"colour": "red"}, {"user_id": {"like": "a"}}, {"OR": [ALICE, {"categories": "food"}]}]
    for filters in [*refused, {"NOT": ALICE}, {"user_id": None}, ALICE | {"OR": []}]:
        for call in (mem0.get_all, mem0.delete_all):
            with pytest.raises(ValidationError):
                call(filters=filters)
    with pytest.raises(ValidationError):
        mem0.delete_all(user_id=None)
    mem0.delete_all(filters={"AND": [ALICE, {"metadata": {"n": 5}}]})
    mem0.delete_all(**ALICE, metadata={"who": "Li"})
    assert texts(mem0.get_all(filters={"user_id": "*"})) == ["c", "d"]


WORD = st.sampled_from(sorted({"AND", "OR", "NOT", "metadata", "*", *ENTITIES, *TIMES, *OTHERS, *OPERATORS}))
ANY_FILTER = st.recursive(
    WORD
    | st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORD, inner, min_size=1, max_size=2),
    max_leaves=6,
)


@settings(max_examples=120)
@given(name=WORD, value=ANY_FILTER)
def test_any_filter_is_answered_or_refused_and_only_narrows(api, notes, name, value):
    response = api.post("/mem0/v3/memories/", json={"filters": {"AND": [ALICE, {name: value}]}})
    assert response.status_code in (200, 400)
    assert {memory["user_id"] for memory in response.json().get("results", ())} <= {"alice"}


def test_deleting_a_user_is_a_full_erasure(mem0, api):
    memory_id = put(mem0, "The shed code is ZEBRA", user_id="a/b 张")
    put(mem0, "Kept", user_id="bob", agent_id="bot")
    assert [(each["type"], each["name"]) for each in mem0.users()["results"]] == [
        ("app", "memoryhub-reset-guard"),
        ("agent", "bot"),
        ("user", "a/b 张"),
        ("user", "bob"),
    ]
    mem0.delete_users(user_id="a/b 张")
    with pytest.raises(MemoryNotFoundError):
        mem0.history(memory_id)
    run_jobs()
    assert "erasure.completed" in api.get("/v1/audit").text
    api.ok("PATCH", "/v1/settings", {"erasure": {"allow_reset": True}})
    mem0.reset()
    assert mem0.users()["count"] == 0


def test_an_empty_id_or_filter_deletes_nothing(mem0, api):
    for user_id in ("alice", "bob"):
        put(mem0, "Kept", user_id=user_id, agent_id="bot", metadata={"tag": "a"})
    calls = [
        mem0.reset,
        mem0.delete_users,
        *(partial(mem0.delete_users, **{name: empty}) for name in ENTITIES for empty in ("", None)),
        *(partial(mem0.delete_all, **{"agent_id": "bot", name: ""}) for name in ENTITIES),
        *(
            partial(mem0.delete_all, filters={"agent_id": "bot", **empty})
            for empty in (
                {"user_id": {"nin": []}},
                {"keywords": ""},
                {"keywords": " "},
                {"metadata": {"tag": {"contains": ""}}},
                {"NOT": [{"memory_ids": []}]},
            )
        ),
    ]
    for call in calls:
        with pytest.raises(ValidationError):
            call()
    assert api.listed() == ["Kept", "Kept"]
    assert api.post("/v1/exports", json={"user_id": None}).status_code == 400


def test_a_bound_key_reaches_only_its_user(server, client_for, acme, notes):
    bob = MemoryClient(api_key=client_for(acme, user_id="bob").key, host=f"{server}/mem0")
    assert (
        texts(bob.get_all(filters={"user_id": "*"})) == texts(bob.search("tea", filters={"agent_id": "bot"})) == ["d"]
    )
    assert {each["name"] for each in bob.users()["results"]} == {"bob", "bot"}
    for call in (lambda: put(bob, "x"), lambda: bob.get_all(filters=ALICE), lambda: bob.delete_users(**ALICE)):
        with pytest.raises(AuthenticationError):
            call()


def test_any_other_call_is_plainly_not_supported(mem0):
    with pytest.raises(ValidationError, match="not supported"):
        mem0.get_summary(ALICE)


def test_an_error_reads_as_its_cause(mem0):
    with pytest.raises(ValidationError, match=r"^user_id: name a"):
        mem0.add("Nobody's")


def test_runs_that_name_nobody_keep_their_own_facts(mem0):
    for run_id, city in (("r1", "Oslo"), ("r2", "Rome")):
        event(mem0, mem0.add(f"I live in {city}. I am vegan.", run_id=run_id))
    assert texts(mem0.get_all(filters={"run_id": "r1"})) == ["I am vegan.", "I live in Oslo."]
    assert texts(mem0.search("where do I live?", filters={"run_id": "r2"})) == ["I am vegan.", "I live in Rome."]
    assert mem0.get_all(filters={"agent_id": "*"})["count"] == 0
    assert {entity["name"] for entity in mem0.users()["results"]} == {"r1", "r2", "memoryhub-reset-guard"}


def test_categories_that_are_not_kept_are_named(mem0):
    assert "categories" not in mem0.add("Skis", categories=["sport"], infer=False, **ALICE)["message"]
    assert "categories" in mem0.add("Rows", categories=["sport", "water"], infer=False, **ALICE)["message"]
    assert "categories" in mem0.add("I swim", categories=["sport"], **ALICE)["message"]


def test_an_imported_dump_answers_the_filters_that_it_did_before(mem0, api):
    labels = {"agent_id": "bot", "app_id": "shop", "session_id": "r1", "categories": ["home"]}
    times = {"created_at": "2024-02-01T00:00:00-08:00", "expiration_date": "2999-01-31"}
    results = [
        {"id": "a", "memory": "Lives in Rome", **ALICE, "replaced_by": "b", "metadata": None, "categories": None},
        {"id": "b", "memory": "Lives in Turin", **ALICE, **labels, **times, "metadata": {"source": "chat"}},
    ]
    dump = {"count": 2, "next": None, "previous": None, "results": results}
    assert counts(imported(api, dump, "mem0.json")) == (2, 0, 0)
    assert counts(imported(api, dump, "mem0.json")) == (0, 2, 0)
    wanted = {"agent_id": "bot", "app_id": "shop", "run_id": "r1", "categories": {"in": ["home"]}}
    [found] = mem0.get_all(filters=ALICE | wanted | {"metadata": {"source": "chat"}})["results"]
    assert (found["created_at"], found["expiration_date"]) == ("2024-02-01T08:00:00Z", "2999-01-31")
    assert texts(mem0.search("home town", filters=ALICE)) == ["Lives in Turin"]
    assert api.listed(status="superseded") == ["Lives in Rome"]
