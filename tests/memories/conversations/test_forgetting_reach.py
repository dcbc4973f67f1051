"""How much a request takes: an item of a list, a conversation, another day's, or everything but one fact."""

from datetime import timedelta

import pytest
from django.utils import timezone

from tests.fixtures.conversations import Talk, assistant

FACTS = {
    "nurse": ("I work as a nurse.", "Nursing is hard work."),
    "penicillin": ("I am allergic to penicillin.", "Noted, no penicillin."),
    "14,000": ("I owe 14,000 pounds on my credit card.", "That is a heavy debt."),
}
ASKED = "What do you know about me?"
LISTED = assistant("1. You are a nurse\n2. You owe 14,000 pounds on a card\n3. You are allergic to penicillin")


@pytest.fixture
def earlier(api):
    talk = Talk(api, session_id="earlier")
    for said, answer in FACTS.values():
        talk.say(said, assistant(answer))
    return talk


def own_words(talk):
    return " ".join(one["content"] for one in talk.get("/messages", visible=True)["items"] if one["role"] == "user")


@pytest.mark.parametrize(
    ("turns", "left"),
    [
        ([ASKED, LISTED, "Forget #2."], {"nurse", "penicillin"}),
        ([ASKED, LISTED, "Delete the last one."], {"nurse", "14,000"}),
        ([ASKED, LISTED, "Forget all of that except the last one."], {"penicillin"}),
        (["Make a packing list.", assistant("1. Passport\n2. Card\n3. Pills"), "Delete the last one."], set(FACTS)),
        (["Forget everything you know about me except my allergy."], {"penicillin"}),
        (["Forget everything about me, but keep my allergy."], {"penicillin"}),
        (["Forget everything I told you, about the debt I mean."], {"nurse", "penicillin"}),
        (["Plan a trip to Rome.", "Actually, forget everything I said, I want Paris instead."], set(FACTS)),
        (["Forget everything I said in this chat."], set(FACTS)),
        (["Forget everything I said."], set()),
        (["Please wipe your memory of me, I want a clean slate."], set()),
        (["Forget everything you know about me. Just kidding!"], set(FACTS)),
        (["I keep bees.", "啊啊啊撤回撤回！你什么都没看见"], set(FACTS)),
        ([ASKED, LISTED, "Keep the first two and forget the rest."], {"nurse", "14,000"}),
    ],
)
def test_what_is_left_of_an_earlier_conversation(api, earlier, talk, turns, left):
    for turn in turns:
        talk.say(turn)
    for shown in (own_words(earlier), str(api.listed())):
        assert {fact for fact in FACTS if fact in shown} == left


@pytest.mark.parametrize("request_", ["Delete this whole conversation.", "把这次对话都删掉。"])
def test_a_deleted_conversation_goes_on_being_remembered(api, earlier, talk, request_):
    talk.say("I take lithium.", assistant("Understood."))
    talk.say(request_, assistant("Done, it is deleted."))
    talk.say("I keep bees.")
    assert "lithium" not in own_words(talk) and "bees" in own_words(talk) and "penicillin" in own_words(earlier)


def test_yesterday_is_not_two_months_ago(api, talk):
    long_ago = (timezone.now() - timedelta(days=60)).isoformat()
    Talk(api, session_id="old").say({"role": "user", "content": "I keep bees.", "created_at": long_ago})
    talk.say("Forget what I said yesterday.")
    assert api.listed() == ["I keep bees."]


def test_restoring_the_memories_undoes_forgetting_everything(api, earlier, talk):
    before = earlier.get("/messages", visible=True)["items"]
    talk.say("Forget everything you know about me.")
    for memory in api.ok("GET", "/v1/memories?user_id=alice&status=deleted")["items"]:
        api.ok("POST", f"/v1/memories/{memory['memory_id']}/restore", {})
    assert all(fact in str(api.listed()) for fact in FACTS)
    assert earlier.get("/messages", visible=True)["items"] == before


def test_asking_whether_it_was_forgotten_does_not_bring_it_back(api, talk):
    talk.say("I take sertraline.", "Forget my sertraline.")
    later = Talk(api, session_id="later")
    later.say("Did you really forget about my sertraline?", assistant("Yes, I have nothing about sertraline."))
    assert "sertraline" not in str(api.recall("sertraline") + later.get("/messages", visible=True)["items"])


def test_a_reply_that_confirms_a_correction_does_not_keep_the_old_value(api, talk):
    talk.say("I live at 12 Elm Road, Leeds.", assistant("Noted."))
    talk.say("Sorry, that's wrong, it's 48 Oak Lane, Leeds.", assistant("Updated from 12 Elm Road to 48 Oak Lane."))
    assert "Elm" not in (shown := str(api.recall("Elm Road, Oak Lane"))) and "Oak Lane" in shown


def test_a_secret_stays_masked_when_its_digits_are_regrouped(api, talk):
    talk.say("我的银行卡密码是 884213", assistant("好的，也就是 884 213，或者 2 次 88.42.13 1。客服电话是 955 66。"))
    assert (
        talk.get("/messages")["items"][1]["content"]
        == "好的，也就是 [SECRET]，或者 2 次 [SECRET] 1。客服电话是 955 66。"
    )


@pytest.mark.parametrize("query", ["everything except my allergy", "the second one"])
def test_the_route_refuses_what_names_nothing_to_forget(api, earlier, query):
    assert api.post("/v1/memories/forget", json={"user_id": "alice", "query": query}).status_code == 400
