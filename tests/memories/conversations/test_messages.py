"""Sending messages, and listing them and their sessions."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from memories.conversations.messages import NewMessage, add_messages
from memories.store.access import SYSTEM
from tests.fixtures.conversations import Talk

IMAGE = {"type": "image_url", "image_url": {"url": "https://images.test/fern.png"}}
CALL = {"id": "c1", "type": "function", "function": {"name": "weather", "arguments": '{"city": "Porto"}'}}
SHAPES = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "name": "Alice", "content": [{"type": "text", "text": "I keep a fern."}, IMAGE]},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "c1", "content": "21 C"},
    {"type": "function_call", "call_id": "c2", "name": "weather", "arguments": "{}"},
    {"type": "function_call_output", "call_id": "c2", "output": "rain"},
]


def test_every_shape_comes_back_as_sent(talk):
    ids = talk.send(*SHAPES, agent_id="helper", namespace="garden", metadata={"channel": "web"})["message_ids"]
    listed = talk.get("/messages")["items"]
    assert [item["message_id"] for item in listed] == ids
    assert all(item.items() >= sent.items() for item, sent in zip(listed, SHAPES, strict=True))
    assert listed[0].items() >= {"agent_id": "helper", "namespace": "garden", "metadata": {"channel": "web"}}.items()
    latest = talk.get("/messages", order="desc", limit=2, raw="true")
    assert [(one["message_id"], one["item"]) for one in latest["items"]] == [(ids[5], SHAPES[5]), (ids[4], SHAPES[4])]
    assert talk.get("/messages", order="desc", cursor=latest["next_cursor"])["items"][0]["message_id"] == ids[3]


def test_times_come_back_in_utc(talk, api):
    api.ok("PATCH", "/v1/settings", {"time_zone": "Asia/Shanghai"})
    times = ["2024-03-01T00:30+08:00", "2024-03-01T06:30+14:00", "2024-03-01T00:30:00", 1709224200]
    talk.send(*({"role": "user", "content": "Hello", "created_at": time} for time in times))
    assert [item["created_at"] for item in talk.get("/messages")["items"]] == ["2024-02-29T16:30:00Z"] * 4


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ("Hello", "messages.1: must be an object"),
        ({"content": "Hello"}, "messages.1.role"),
        ({"role": "human", "content": "Hello"}, "messages.1.role"),
        ({"role": "user"}, "messages.1.content"),
        ({"role": "user", "content": 7}, "messages.1.content"),
        ({"role": "user", "content": "Hello", "name": "n" * 257}, "messages.1.name"),
        ({"role": "user", "content": "Hello", "created_at": "last week"}, "messages.1.created_at"),
    ],
)
def test_one_bad_message_refuses_the_call_and_is_named(talk, api, message, cause):
    response = api.post(f"{talk.path}/messages", json={"user_id": "alice", "messages": [SHAPES[1], message]})
    assert (response.status_code, cause in response.json()["detail"]) == (400, True)
    assert api.ok("GET", "/v1/users")["items"] == []


def test_the_size_of_a_call_is_limited(talk, api):
    def status(messages):
        return api.post(f"{talk.path}/messages", json={"user_id": "alice", "messages": messages}).status_code

    assert [status([SHAPES[0]] * count) for count in (0, 500, 501)] == [400, 202, 400]
    assert status([{"role": "user", "content": "x" * 1_000_001}]) == 413


def test_a_retry_with_the_same_idempotency_key_stores_nothing_more(talk, api):
    body, headers = {"user_id": "alice", "messages": SHAPES}, {"Idempotency-Key": "turn-1"}
    first, second = (api.ok("POST", f"{talk.path}/messages", body, headers=headers) for _ in range(2))
    assert first == second
    assert talk.get()["message_count"] == len(SHAPES)


def test_a_source_id_is_stored_once(in_acme):
    def add(*source_ids):
        messages = [NewMessage({"role": "user", "content": "Hello"}, source_id=one) for one in source_ids]
        return add_messages(SYSTEM, user_id="alice", session_id="s1", messages=messages)

    first, second = add("a", "b", "a"), add("b", "c")
    assert first.message_ids[0] == first.message_ids[2] and len(first.new_ids) == 2
    assert second.message_ids == [first.message_ids[1], *second.new_ids]


def test_racing_calls_each_stay_in_one_piece(talk):
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda number: talk.send(f"{number} first", f"{number} second"), range(6)))
    listed = [item["message_id"] for item in talk.get("/messages")["items"]]
    assert sorted(listed[at : at + 2] for at in range(0, 12, 2)) == sorted(reply["message_ids"] for reply in replies)


def test_a_session_id_may_be_any_text(api):
    Talk(api, session_id="a%2Fb%20会话%25").send("Hello")
    assert [one["session_id"] for one in api.ok("GET", "/v1/sessions")["items"]] == ["a/b 会话%"]


def test_a_session_is_its_users_own(talk, api, other_api, client_for, acme):
    talk.send("Mine")
    assert talk.get()["message_count"] == 1
    for stranger in (Talk(api, "bob"), Talk(other_api), Talk(client_for(acme, agent_id="spy"))):
        query = {"user_id": stranger.user_id}
        assert stranger.get("/messages")["items"] == []
        assert stranger.api.ok("GET", "/v1/sessions", params=query)["items"] == []
        for method, part in [("GET", ""), ("GET", "/state"), ("POST", "/compact"), ("POST", "/end"), ("DELETE", "")]:
            assert stranger.api.request(method, talk.path + part, params=query).status_code == 404
    bob = client_for(acme, user_id="bob")
    assert bob.get(f"{talk.path}/messages", params={"user_id": "alice"}).status_code == 403
    assert bob.ok("GET", "/v1/sessions")["items"] == []
    assert [user["user_id"] for user in bob.ok("GET", "/v1/users")["items"]] == ["bob"]


def test_a_key_bound_to_an_agent_cannot_join_another_agents_session(talk, client_for, acme):
    talk.send("Mine", agent_id="helper")
    body = {"user_id": "alice", "messages": [SHAPES[1]]}
    statuses = [client_for(acme, agent_id=name).post(f"{talk.path}/messages", json=body) for name in ("helper", "spy")]
    assert [response.status_code for response in statuses] == [202, 409]


def test_erasing_a_session_takes_the_erase_scope(talk, api, client_for, acme):
    talk.say("My locker number is 114.")
    talk.end()
    path = f"{talk.path}?user_id=alice"
    assert [client.delete(path).status_code for client in (client_for(acme, ["write"]), api, api)] == [403, 204, 404]
    assert api.recall("locker") == []
