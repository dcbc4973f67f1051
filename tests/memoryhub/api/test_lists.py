"""Listing memories, and who may see which."""

from memories.models import Subject


def test_paging_gives_each_memory_once(api):
    api.ok("POST", "/v1/memories/batch", {"items": [{"content": f"Note {n}", "user_id": "a"} for n in range(25)]})
    seen, query = [], {"limit": 10}
    while query.get("cursor", True):
        page = api.ok("GET", "/v1/memories", params=query)
        seen += [memory["content"] for memory in page["items"]]
        query["cursor"] = page["next_cursor"]
    assert seen == [f"Note {n}" for n in reversed(range(25))]


def test_each_filter_narrows(api):
    before = api.remember("Plain")["created_at"]
    labels = {"agent_id": "bot", "session_id": "s1", "memory_type": "task", "namespace": "crm", "key": "k"}
    marked = api.remember("Marked", "bob", entities=["张总"], **labels)
    for name, value in (labels | {"user_id": "bob", "entity": "张总", "created_after": before}).items():
        assert api.listed(**{name: value}) == ["Marked"], name
    assert api.listed(created_before=marked["created_at"]) == ["Plain"]


def test_an_expired_memory_is_not_listed_as_active(api):
    api.remember("Old code", expires_at="2020-01-01")
    assert api.listed() == []


def test_a_read_makes_no_subject(api, in_acme):
    assert api.listed(user_id="nobody") == []
    assert not Subject.objects.exists()


def test_a_key_bound_to_a_user_stands_for_that_user(api, client_for, acme):
    alice = client_for(acme, ["read", "write"], user_id="alice")
    api.remember("Bob's note", "bob")
    assert alice.ok("POST", "/v1/memories", {"content": "Alice's note"})["user_id"] == "alice"
    assert alice.listed() == ["Alice's note"]
    assert alice.get("/v1/memories", params={"user_id": "bob"}).status_code == 403


def test_a_key_bound_to_an_agent_sees_only_that_agents_memories(api, client_for, acme):
    sales = client_for(acme, ["read", "write"], agent_id="sales")
    hidden = api.remember("Likes tea", agent_id="support")
    own = sales.remember("Likes tea")
    assert (own["agent_id"], own["memory_id"] != hidden["memory_id"]) == ("sales", True)
    assert sales.get(f"/v1/memories/{hidden['memory_id']}").status_code == 404
    assert sales.patch(f"/v1/memories/{own['memory_id']}", json={"agent_id": "support"}).status_code == 403


def test_a_global_memory_is_read_by_all_and_changed_only_by_an_admin(api, client_for, acme):
    backend, bob = client_for(acme, ["read", "write"]), client_for(acme, ["read", "write"], user_id="bob")
    shared = {"content": "The office closes at six", "user_id": "alice", "access_scope": "global"}
    assert backend.post("/v1/memories", json=shared).status_code == 403
    url = f"/v1/memories/{api.ok('POST', '/v1/memories', shared)['memory_id']}"
    assert bob.ok("GET", url)["content"] == shared["content"]
    assert [bob.get(f"{url}/versions").status_code, bob.delete(url).status_code] == [404, 404]
    assert [backend.patch(url, json={"content": "x"}).status_code, backend.delete(url).status_code] == [403, 403]
    private = f"/v1/memories/{backend.remember('Mine')['memory_id']}"
    assert backend.patch(private, json={"access_scope": "global"}).status_code == 403
