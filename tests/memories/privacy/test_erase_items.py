from tests.fixtures.api import run_jobs
from tests.fixtures.conversations import Talk
from tests.fixtures.traces import tables_with


def memory_about(api, word):
    (memory,) = [one for one in api.ok("GET", "/v1/memories")["items"] if word in one["content"]]
    return memory


def said(talk):
    return [message["content"] for message in talk.get("/messages")["items"]]


def test_a_memory_goes_with_its_versions_its_passage_its_echo_and_the_summary(api, talk):
    talk.say(
        "My locker code is ZEBRA-5521. I live in Leeds.",
        {"role": "assistant", "content": "Noted, your locker code is ZEBRA-5521. Anything else?"},
    )
    memory = memory_about(api, "ZEBRA")
    talk.end()
    path = f"/v1/memories/{memory['memory_id']}"
    api.ok("PATCH", path, {"importance": 0.9, "reason": "ZEBRA-5521 matters"})

    api.ok("DELETE", path, params={"permanent": "true"})

    assert not tables_with("ZEBRA")
    run_jobs()
    assert not tables_with("ZEBRA") and api.get(path).status_code == 404
    assert "I live in Leeds." in said(talk)[0] and "Anything else?" in said(talk)[1]
    assert "Leeds" in str(talk.get()["summary"]) and "Leeds" in api.recall("where do I live")[0]
    assert api.ok("GET", "/v1/audit/verify")["valid"]


def test_a_message_goes_with_what_was_learned_from_it(api, other_api, client_for, acme, talk):
    first, _ = talk.say("My locker code is ZEBRA-5521.", "I live in Leeds.")
    talk.end()
    for stranger in (other_api, client_for(acme, user_id="bob")):
        assert stranger.delete(f"/v1/messages/{first}").status_code == 404
    assert client_for(acme, ["read", "write"]).delete(f"/v1/messages/{first}").status_code == 403

    assert api.delete(f"/v1/messages/{first}").status_code == 204

    run_jobs()
    assert not tables_with("ZEBRA")
    assert said(talk) == ["I live in Leeds."] and "Leeds" in str(talk.get()["summary"])


def test_a_session_goes_and_what_another_also_said_stays(api, talk):
    talk.say("My locker code is ZEBRA-5521.", "I live in Leeds.")
    api.ok("PUT", f"{talk.path}/state", {"state": {"code": "ZEBRA-5521"}}, params={"user_id": "alice"})
    api.remember("Saved by the agent: ZEBRA-5521", session_id="s1")
    Talk(api, session_id="s2").say("I live in Leeds.")
    Talk(api, "bob").say("I keep bees.")
    talk.end()

    api.ok("DELETE", talk.path, params={"user_id": "alice"})

    run_jobs()
    assert not tables_with("ZEBRA")
    assert ["Leeds" in content for content in api.listed(user_id="alice")] == [True]
    assert said(Talk(api, "bob")) == ["I keep bees."]


def test_a_hold_keeps_each_item(api, talk):
    (message_id,) = talk.say("I live in Leeds.")
    api.ok("POST", "/v1/users/restrictions", {"user_id": "alice", "hold": True})
    memory_id = memory_about(api, "Leeds")["memory_id"]
    for path in (
        f"/v1/messages/{message_id}",
        f"{talk.path}?user_id=alice",
        f"/v1/memories/{memory_id}?permanent=true",
    ):
        assert api.delete(path).json()["code"] == "legal_hold"
    assert said(talk) == ["I live in Leeds."]
