import pytest

from memories.models import Message
from memories.models.withdrawal import HiddenPassage

REPLY = "Well. " * 100 + "Ask maya@example.com about the wharf. Anything else?"
DOUBT = "Ask maya@example.com about the wharf."


@pytest.fixture
def passage(talk, in_acme):
    talk.say({"role": "assistant", "content": REPLY})
    message, start = Message.objects.get(), REPLY.index(DOUBT)
    return HiddenPassage.objects.create(
        owner=message.owner, message=message, start=start, end=start + len(DOUBT), kind="doubtful"
    )


def test_a_passage_is_shown_masked_in_its_message_and_released(editor, passage):
    page = editor.get(editor.address("hidden/")).text
    assert "<mark> about the wharf.</mark> Anything else?" in page and "maya@" not in page and "…" in page
    for query in ({"kind": "echo"}, {"user_id": "bob"}):
        assert "wharf" not in editor.read("hidden/", **query)
    conversation = editor.address(f"{editor.person()}sessions/{passage.message.session_id}/")
    assert "<mark>Ask </mark>" in editor.get(conversation).text
    assert "was released" in editor.submit(f"hidden/{passage.id}/release/")
    assert "wharf" not in editor.read("hidden/", kind="any") and "<mark>" not in editor.get(conversation).text


def test_a_passage_is_cut_only_after_a_confirmation(owner, passage, talk):
    assert "wharf" in owner.submit(f"hidden/{passage.id}/cut/") and "wharf" in str(talk.get("/messages"))
    assert "was cut" in owner.submit(f"hidden/{passage.id}/cut/", understood="on")
    assert "wharf" not in str(talk.get("/messages")) and "Anything else?" in str(talk.get("/messages"))


def test_an_erasure_leads_to_what_it_left_in_doubt(owner, talk, api):
    talk.say(
        "My locker is at Zebra Wharf.", {"role": "assistant", "content": "Zebra Wharf is a fine spot by the river."}
    )
    [memory] = api.ok("GET", "/v1/memories")["items"]
    page = owner.submit(f"memories/{memory['memory_id']}/erase/", understood="on")
    assert "were hidden, and are still stored" in page and "by the river" in page
