"""Listing users, and merging one into another."""

import pytest
from django.apps import apps

from memories.models import Subject, TeamMember
from memories.models.merge import MergedSubject
from memories.models.privacy import PortalPass
from memories.recall import flush_recalls
from tests.fixtures.conversations import Talk


@pytest.fixture
def merge(api):
    def merge(source="visitor", target="alice"):
        job = api.finish(api.ok("POST", "/v1/users/merge", {"from_user_id": source, "user_id": target}))
        assert job["status"] == "succeeded", job
        return job["result"]

    return merge


def users(api):
    return {
        user["user_id"]: (user["memory_count"], user["session_count"]) for user in api.ok("GET", "/v1/users")["items"]
    }


def test_users_are_listed_with_their_counts(api, other_api, client_for, acme):
    api.remember("Rides a cargo bike")
    Talk(api, "bob").send("Hello", agent_id="helper")
    assert users(api) == {"alice": (1, 0), "bob": (0, 1)}
    assert users(client_for(acme, agent_id="helper")) == {"bob": (0, 1)}
    assert users(other_api) == {}


def test_every_row_moves_and_is_recalled_for_the_other_user(api, merge, client_for, in_acme):
    visitors_key, visitor = client_for(in_acme, user_id="visitor"), Talk(api, "visitor", "web")
    visitor.say("I work at Moss Garage with Priya Nair.")
    visitor.end()
    body = {"user_id": "visitor", "content": "Printer model XK-220", "event_id": "e1"}
    api.ok("POST", "/v1/memories", body, headers={"Idempotency-Key": "k"})
    api.remember("Rides a cargo bike", event_id="e1")
    api.recall("printer", "visitor")
    api.ok("POST", "/v1/portal-links", {"user_id": "visitor"})
    flush_recalls()
    team = Subject.objects.create(kind="team", external_id="depot")
    TeamMember.objects.bulk_create(TeamMember(team=team, user=user) for user in Subject.objects.filter(kind="user"))
    old_id = Subject.objects.get(external_id="visitor").id

    assert merge()["messages"] == 1
    for model in apps.get_app_config("memories").get_models():
        if person := model.inventory.person:
            lookup = {f"{person}__contains": [old_id]} if person.endswith("ids") else {person: old_id}
            assert not model.objects.filter(**lookup).exists(), model
    assert MergedSubject.objects.get(id=old_id).into.external_id == "alice"
    assert api.recall("xk-220", explain=True)[0] == "Printer model XK-220"
    assert api.recall("xk-220", "visitor") == []
    assert Talk(api, "alice", "web").get()["status"] == "ended"
    assert list(users(api)) == ["alice"]
    assert not PortalPass.objects.exists()
    assert visitors_key.get("/v1/memories").status_code == 401
    assert api.ok("GET", "/v1/audit/verify")["valid"]


def test_two_halves_of_a_session_become_one(api, talk, merge):
    visitor = Talk(api, "visitor")
    visitor.say("My order number is 88412.")
    visitor.compact()
    api.ok("PUT", f"{talk.path}/state?user_id=visitor", {"state": {"cart": 2, "step": "browse"}})
    api.ok("PUT", f"{talk.path}/state?user_id=alice", {"state": {"step": "pay"}})
    talk.say("I have signed in now")
    merge()
    talk.say("Go on")
    said = [item["content"] for item in talk.get("/messages")["items"]]
    assert said == ["My order number is 88412.", "I have signed in now", "Go on"]
    assert talk.get("/state")["state"] == {"cart": 2, "step": "pay"}
    assert "88412" in str(talk.get()["summary"])


def test_repeats_and_keys_are_settled(api, merge):
    api.remember("Lives in Leeds", key="city")
    api.remember("Lives in Porto", "visitor", key="city")
    for user_id in ("alice", "visitor"):
        api.remember("Rides a cargo bike", user_id)
    merge()
    assert sorted(api.listed(user_id="alice")) == ["Lives in Porto", "Rides a cargo bike"]
    assert api.listed(user_id="alice", status="superseded") == ["Lives in Leeds"]


def test_who_may_merge(api, other_api, merge, client_for, in_acme):
    api.remember("Rides a cargo bike", "visitor")
    body = {"from_user_id": "visitor", "user_id": "alice"}
    for binding in ({"user_id": "visitor"}, {"user_id": "alice"}, {"agent_id": "helper"}):
        assert client_for(in_acme, **binding).post("/v1/users/merge", json=body).status_code == 403
    assert other_api.finish(other_api.ok("POST", "/v1/users/merge", body))["result"]["memories"] == 0
    Subject.objects.filter(external_id="visitor").update(hold=True)
    assert api.post("/v1/users/merge", json=body).json()["code"] == "legal_hold"
    Subject.objects.update(hold=False)
    assert api.post("/v1/users/merge", json={**body, "user_id": "visitor"}).status_code == 400
    assert merge()["memories"] == 1
