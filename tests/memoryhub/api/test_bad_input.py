"""Bad input gets a 4xx that names its cause, and nothing of it is stored."""

import json

import pytest

GOOD = {"content": "Likes tea", "user_id": "alice"}


def nested(depth):
    return json.loads('{"a":' * depth + "1" + "}" * depth)


BAD_FIELDS = {
    "no content": ({"content": None}, "content"),
    "empty": ({"content": ""}, "content"),
    "blank": ({"content": " \n\u3000"}, "content"),
    "long": ({"content": "字" * 32_001}, "32000"),
    "number for text": ({"content": 5}, "content"),
    "nul in an id": ({"user_id": "a\0b"}, "NUL"),
    "nul in a key": ({"key": "a\0"}, "NUL"),
    "surrogate in a namespace": ({"namespace": "a\ud800"}, "surrogate"),
    "surrogate in a name": ({"\ud800": 1}, "unknown field"),
    "nan": ({"importance": float("nan")}, "NaN"),
    "infinity in metadata": ({"metadata": {"a": [float("inf")]}}, "metadata"),
    "huge number": ({"importance": 10**400}, "importance"),
    "text for number": ({"importance": "0.5"}, "importance"),
    "flag for number": ({"importance": True}, "importance"),
    "out of range": ({"importance": 1.5}, "importance"),
    "text for flag": ({"pinned": "yes"}, "pinned"),
    "list for object": ({"metadata": [1]}, "metadata"),
    "large metadata": ({"metadata": {"a": "x" * 16_384}}, "16 KB"),
    "deep": ({"metadata": nested(100)}, "deep"),
    "text for list": ({"entities": "tea"}, "entities"),
    "number in list": ({"entities": [1]}, "entities.0"),
    "unknown": ({"colour": "red"}, "colour"),
    "no owner": ({"user_id": None}, "user_id"),
    "long id": ({"user_id": "u" * 257}, "user_id"),
    "scope": ({"access_scope": ["public"]}, "access_scope"),
    "team without id": ({"access_scope": "team"}, "team_id"),
    "time": ({"valid_from": "yesterday"}, "valid_from"),
    "offset": ({"valid_from": "2024-01-01T00:00+23:59"}, "valid_from"),
    "time as number": ({"expires_at": 5}, "expires_at"),
    "ends first": ({"valid_from": "2025-02-01", "valid_to": "2025-01-01"}, "valid_to"),
    "unknown source": ({"source_message_ids": ["3f0c7a52-4f0e-4d55-9f6b-0a3c1d2e4b5f"]}, "source_message_ids"),
}


def test_each_bad_field_is_named(api):
    for case, (fields, cause) in BAD_FIELDS.items():
        response = api.post("/v1/memories", content=json.dumps(GOOD | fields))
        assert (response.status_code, cause in response.json()["detail"]) == (400, True), (case, response.text)
    assert api.listed() == []


def test_a_bad_item_in_a_batch_fails_alone(api):
    bad = [GOOD | fields for fields, _ in BAD_FIELDS.values()] + [None, "text", []]
    response = api.post("/v1/memories/batch", content=json.dumps({"items": [GOOD, *bad, GOOD]}))
    first, *refused, last = response.json()["items"]
    assert (first["status"], last["status"], first["memory_id"]) == (201, 200, last["memory_id"])
    assert [(item["status"], bool(item["error"]["detail"])) for item in refused] == [(400, True)] * len(bad)


def test_half_an_emoji_or_a_nul_is_replaced_in_text(api):
    sent = GOOD | {"content": "Loves ramen \ud83c", "metadata": {"raw\0": ["a\0b"]}, "entities": ["\udf5c"]}
    assert api.post("/v1/memories/batch", content=json.dumps({"items": [sent]})).json()["items"][0]["status"] == 201
    asked = {"user_id": GOOD["user_id"], "query": "ramen \ud83c\0"}
    [found] = api.post("/v1/memories/retrieve", content=json.dumps(asked)).json()["items"]
    assert (found["content"], found["metadata"]) == ("Loves ramen \ufffd", {"raw\ufffd": ["a\ufffdb"]})


@pytest.mark.parametrize("time", [1710101200000, 1710101200, "1710101200000"])
def test_a_time_may_be_seconds_or_milliseconds(api, time):
    memory = api.remember("Took up rowing", valid_from=time)
    assert api.ok("GET", f"/v1/memories/{memory['memory_id']}")["valid_from"] == "2024-03-10T20:06:40Z"


def test_each_bad_body_is_explained(api):
    bodies = {
        b'{"content": ': "not valid JSON",
        b"\xff\xfe{}": "not UTF-8",
        b"[" * 100_000: "nested too deeply",
        b'{"importance": ' + b"1" * 5000 + b"}": "digits",
        b"[]": "object",
        b"null": "object",
        b"": "content",
    }
    for body, cause in bodies.items():
        response = api.post("/v1/memories", content=body, headers={"Content-Type": "application/json"})
        assert (response.status_code, cause in response.json()["detail"]) == (400, True), response.text


@pytest.mark.parametrize("chunked", [False, True])
def test_an_oversize_body_is_refused(api, chunked):
    body = b" " * (10 * 2**20 + 1)
    response = api.post("/v1/memories", content=iter([body]) if chunked else body)
    assert (response.status_code, response.json()["code"]) == (413, "too_large")


def test_a_body_of_countless_tiny_values_is_refused_unread(api):
    assert api.post("/v1/memories", content=b"[" + b"{}," * 600_000).status_code == 413


def test_a_batch_has_a_limit(api):
    assert "1000" in api.post("/v1/memories/batch", json={"items": [GOOD] * 1001}).json()["detail"]


def test_what_is_at_the_limits_is_stored(api):
    memory = api.remember("字" * 32_000, "张" * 256, metadata=nested(60), expires_at="9999-12-31T23:59:59-12:00")
    assert len(api.ok("GET", f"/v1/memories/{memory['memory_id']}")["content"]) == 32_000


def test_json_is_read_however_it_is_labelled_or_framed(api):
    body = json.dumps(GOOD).encode()
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert api.post("/v1/memories", content=body, headers=form).status_code == 201
    assert api.post("/v1/memories", content=iter([b"\xef\xbb\xbf", body])).status_code == 200


def test_each_bad_query_is_named(api):
    queries = ["colour=red", "limit=0", "limit=201", "limit=x", "cursor=x", "status=gone", "user_id=", "user_id=%00"]
    for query in [*queries, "user_id=a&user_id=b", "created_after=soon", "cursor=WzEsIDJd"]:
        response = api.get(f"/v1/memories?{query}")
        assert (response.status_code, response.json()["detail"].split(":")[0]) == (400, query.split("=")[0])
