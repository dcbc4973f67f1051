"""Repeats, keys, `event_id` and `Idempotency-Key`: nothing is stored twice, and nothing is lost."""

import random

import pytest

from memories.models.request import IdempotencyRecord
from tests.fixtures.racing import at_once

DESK = {"content": "My desk is on floor four", "user_id": "alice"}


def test_a_repeat_gives_the_memory_that_was_there(api):
    first = api.remember("Printer is XK-220")
    again = api.post("/v1/memories", json={"content": " printer  is ＸＫ－２２０ ", "user_id": "alice"})
    assert (again.status_code, again.json()["memory_id"]) == (200, first["memory_id"])


@pytest.mark.parametrize(
    "difference",
    [{"user_id": "Alice"}, {"namespace": "work"}, {"key": "desk"}, {"access_scope": "global"}, {"dedupe": False}],
)
def test_the_same_text_is_no_repeat_elsewhere(api, difference):
    api.ok("POST", "/v1/memories", DESK)
    assert api.post("/v1/memories", json=DESK | difference).status_code == 201


def test_an_expired_or_deleted_memory_is_not_repeated(api):
    api.ok("POST", "/v1/memories", DESK | {"expires_at": "2020-01-01"})
    second = api.post("/v1/memories", json=DESK)
    api.delete(f"/v1/memories/{second.json()['memory_id']}")
    assert (second.status_code, api.post("/v1/memories", json=DESK).status_code) == (201, 201)


def test_racing_adds_leave_one_memory(api):
    responses = at_once([lambda: api.post("/v1/memories", json=DESK)] * 8)
    assert sorted(response.status_code for response in responses) == [200] * 7 + [201]
    assert api.listed() == [DESK["content"]]


def test_racing_edits_with_one_etag_have_one_winner(api):
    url = f"/v1/memories/{api.remember('First')['memory_id']}"
    edits = [lambda n=n: api.patch(url, json={"content": f"Edit {n}"}, headers={"If-Match": '"1"'}) for n in range(6)]
    assert sorted(response.status_code for response in at_once(edits)) == [200] + [412] * 5


@pytest.mark.parametrize("batched", [False, True])
def test_a_key_is_taken_over_by_each_new_memory(api, batched):
    items = [{"content": f"Lives in {city}", "user_id": "alice", "key": "city"} for city in ("Leeds", "Porto", "Leeds")]
    for group in [items] if batched else [[item] for item in items]:
        api.ok("POST", "/v1/memories/batch", {"items": group})
    assert api.listed() == ["Lives in Leeds"]
    porto, leeds = api.ok("GET", "/v1/memories", params={"status": "superseded"})["items"]
    assert (leeds["superseded_by"], leeds["valid_to"]) == (porto["memory_id"], porto["valid_from"])


def test_racing_writers_of_a_key_leave_one_holder(api):
    at_once([lambda n=n: api.remember(f"Plan {n}", key="plan") for n in range(8)])
    assert (len(api.listed()), len(api.listed(status="superseded"))) == (1, 7)


@pytest.mark.parametrize("seed", range(3))
def test_a_keys_history_is_ordered_by_date_not_by_arrival(api, seed):
    years = random.Random(seed).sample(range(2020, 2025), 5)
    for year in years:
        api.remember(f"Plan of {year}", key="plan", valid_from=f"{year}-01-01")
    history = api.ok("GET", "/v1/memories", params={"status": "superseded"})["items"]
    assert api.listed() == ["Plan of 2024"]
    assert sorted((m["valid_from"][:4], m["valid_to"][:4]) for m in history) == [
        (str(year), str(year + 1)) for year in range(2020, 2024)
    ]


def test_restoring_a_superseded_memory_gives_it_its_key_back(api):
    leeds = api.remember("Lives in Leeds", key="city")
    api.remember("Lives in Porto", key="city")
    assert api.ok("POST", f"/v1/memories/{leeds['memory_id']}/restore")["valid_to"] is None
    assert api.listed() == ["Lives in Leeds"]


def test_a_retry_with_an_event_id_is_harmless_even_after_a_delete(api):
    body = DESK | {"event_id": "e-1", "dedupe": False}
    first = api.ok("POST", "/v1/memories", body)
    api.delete(f"/v1/memories/{first['memory_id']}")
    retry = api.post("/v1/memories", json=body)
    assert (retry.status_code, retry.json()["memory_id"], api.listed()) == (200, first["memory_id"], [])
    assert api.post("/v1/memories", json=body | {"user_id": "bob"}).status_code == 201


def test_an_idempotency_key_replays_the_reply_and_keeps_no_text(api, in_acme):
    def post():
        return api.post("/v1/memories", json=DESK | {"dedupe": False}, headers={"Idempotency-Key": "k"})

    responses = at_once([post] * 6)
    assert {(response.status_code, response.text) for response in responses} == {(201, responses[0].text)}
    assert len(api.listed()) == 1
    assert "desk" not in str(IdempotencyRecord.objects.values().get())


def test_an_idempotency_key_belongs_to_one_request(api, other_api):
    headers = {"Idempotency-Key": "k"}
    api.ok("POST", "/v1/memories", DESK, headers=headers)
    other = DESK | {"content": "Something else"}
    response = api.post("/v1/memories", json=other, headers=headers)
    assert (response.status_code, response.json()["code"]) == (422, "idempotency_key_reused")
    assert other_api.post("/v1/memories", json=other, headers=headers).status_code == 201


def test_a_refused_request_does_not_use_up_its_idempotency_key(api):
    headers = {"Idempotency-Key": "k"}
    assert api.post("/v1/memories", json=DESK | {"access_scope": "team"}, headers=headers).status_code == 400
    assert api.post("/v1/memories", json=DESK, headers=headers).status_code == 201
