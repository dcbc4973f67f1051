from datetime import timedelta

import pytest
from django.utils import timezone

from memories.models import Memory, Message, Session
from memories.models.recalls import Recall
from memories.privacy import apply_retention
from memories.recall import flush_recalls
from tests.fixtures.conversations import Talk
from tests.fixtures.traces import files_with


@pytest.fixture
def after(monkeypatch, in_acme):
    """Runs retention as if that many days had passed."""

    def run(days):
        in_acme.refresh_from_db()
        later = timezone.now() + timedelta(days=days, minutes=1)
        with monkeypatch.context() as patch:
            patch.setattr(timezone, "now", lambda: later)
            return apply_retention()

    return run


def test_the_trash_is_emptied_and_its_fact_stays_out_of_recall(api, talk, after):
    talk.say("I am allergic to peanuts.")
    api.ok("DELETE", f"/v1/memories/{Memory.objects.get().id}")
    assert "memories" not in after(29)
    assert after(30)["memories"] == 1
    assert not any("peanuts" in content for content in api.recall("allergic to peanuts"))


def test_messages_go_what_was_learned_stays_and_a_hold_keeps_all(api, talk, after):
    talk.say("I live in Leeds.")
    Talk(api, "held").say("I live in Porto.")
    api.ok("POST", "/v1/users/restrictions", {"user_id": "held", "hold": True})
    assert "messages" not in after(3650)
    api.ok("PATCH", "/v1/settings", {"retention": {"messages_days": 10}})
    assert "messages" not in after(9)
    after(10)
    assert (Message.objects.get().text, Session.objects.count()) == ("I live in Porto.", 1)
    assert "Leeds" in api.recall("where do I live")[0]


def test_exports_and_the_recall_log_lapse(api, after, settings):
    api.remember("I keep bees")
    api.recall("bees")
    flush_recalls()
    api.finish(api.ok("POST", "/v1/exports", {"user_id": "alice"}))
    assert after(7) == {"exports": 1}
    assert not files_with("bees", settings.MEMORYHUB_HOME / "storage")
    assert after(90) == {"recalls": 1} and not Recall.objects.exists()
