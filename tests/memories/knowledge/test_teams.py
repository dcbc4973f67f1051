MEMBERS = "/v1/teams/north%2Fcrew/members"
SHARED = {"access_scope": "team", "team_id": "north/crew"}


def test_members_recall_the_teams_memories_until_the_moment_they_are_removed(api, other_api):
    assert api.ok("PUT", MEMBERS, {"user_ids": ["bob", "alice", "bob"]})["user_ids"] == ["alice", "bob"]
    api.remember("The van is serviced in May", **SHARED)
    assert api.recall("van", user_id="bob") == ["The van is serviced in May"]
    assert api.recall("van", user_id="carol") == []
    assert api.ok("GET", "/v1/teams")["items"] == [{"team_id": "north/crew", "member_count": 2}]
    assert other_api.ok("GET", MEMBERS)["user_ids"] == []

    api.ok("PUT", MEMBERS, {"user_ids": ["alice"]})
    assert api.recall("van", user_id="bob") == []
    assert api.post("/v1/memories", json={"user_id": "bob", "content": "Hello", **SHARED}).status_code == 403


def test_only_an_unbound_admin_key_sets_members(api, client_for, acme):
    clients = (client_for(acme, ["read", "write"]), client_for(acme, ["read", "write"], user_id="bob"), api)
    assert [client.put(MEMBERS, json={"user_ids": ["bob"]}).status_code for client in clients] == [403, 403, 200]
    assert [api.put(MEMBERS, json=body).status_code for body in ({}, {"user_ids": [""]}, {"user_ids": "bob"})] == [
        400
    ] * 3
