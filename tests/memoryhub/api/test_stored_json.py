"""A recall's quicker JSON says the same as every other route's."""


def test_a_recalled_memory_reads_as_the_memory_itself_does(api):
    api.ok("PATCH", "/v1/settings", {"time_zone": "Asia/Shanghai"})
    deep = []
    for _ in range(60):
        deep = [deep]
    metadata = {"big": 10**30, "small": 1e-7, "text": 'a\u2028b "c" 😀', "deep": deep}
    written = api.remember("养了两只乌龟\u2029", metadata=metadata, valid_from="2020-01-02T03:04:05.060+08:00")
    memory = api.ok("GET", f"/v1/memories/{written['memory_id']}")
    reply = api.post("/v1/memories/retrieve", json={"user_id": "alice", "query": "乌龟"})
    [item] = reply.json()["items"]
    assert {name: item[name] for name in memory} == memory
    assert len(reply.text.splitlines()) == 1
