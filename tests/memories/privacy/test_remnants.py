"""Copies that are not the text itself: names, labels, summaries, folded repeats and a model's reply."""

import json
from datetime import timedelta

import pytest
from django.utils import timezone

from memories.models import Message
from memories.privacy import apply_retention
from tests.fixtures.api import run_jobs
from tests.fixtures.conversations import Talk
from tests.fixtures.traces import tables_with


def path_of(api, word):
    listed = api.ok("GET", "/v1/memories")["items"]
    (memory,) = [one for one in listed if word in one["content"] and one["memory_type"] != "summary"]
    return f"/v1/memories/{memory['memory_id']}"


def erase(api, path):
    api.ok("DELETE", path, params={"permanent": "true"})
    run_jobs()


def redact(api, text):
    api.ok("POST", "/v1/redactions", {"user_id": "alice", "text": text})


def let_lapse(api, tenant, word):
    api.ok("PATCH", "/v1/settings", {"retention": {"messages_days": 10}})
    tenant.refresh_from_db()
    Message.objects.filter(text__contains=word).update(received_at=timezone.now() - timedelta(days=11))
    assert apply_retention()["messages"]


@pytest.mark.parametrize(
    ("said", "sought", "name"),
    [
        ("I live at 14 Wexcombe Road, Leeds.", "14 Wexcombe Road", "Wexcombe"),
        ("我的医生是欧阳翀。", "医生是欧阳翀", "欧阳翀"),
    ],
)
def test_redaction_takes_the_names_inside_its_text(api, talk, said, sought, name):
    talk.say(said)
    assert "memories_mention" in tables_with(name)
    redact(api, sought)
    assert not tables_with(name)
    assert api.ok("GET", "/v1/audit/verify")["valid"]


def test_redaction_leaves_the_other_names_and_reaches_those_of_an_old_version(api):
    memory = api.remember("Met Anna Plimsoll in Leeds", entities=["Anna Plimsoll", "Leeds", "work"])
    path = f"/v1/memories/{memory['memory_id']}"
    api.ok("PATCH", path, {"content": "Met someone", "entities": memory["entities"]})
    redact(api, "Met Anna Plimsoll")
    assert not tables_with("Plimsoll")
    assert api.ok("GET", path)["entities"] == ["Leeds", "work"]


def test_redacting_more_than_a_corrected_memory_once_said_empties_those_versions(api, talk):
    said = "My doctor is Anna Plimsoll. I like tea."
    talk.say(said)
    path = path_of(api, "Plimsoll")
    api.ok("PATCH", path, {"importance": 0.9})
    api.ok("PATCH", path, {"content": "Has no doctor"})
    redact(api, said)
    assert not tables_with("Plimsoll")
    versions = api.ok("GET", f"{path}/versions")["items"]
    assert [version["content"] for version in versions] == ["[redacted]", "[redacted]", "Has no doctor"]
    assert api.ok("GET", "/v1/audit/verify")["valid"]


def test_a_memory_that_stays_keeps_no_label_of_an_erased_session(api):
    Talk(api, session_id="ZEBRA").say("I like green tea.", metadata={"topic": "ZEBRA", "ZEBRA": 1})
    Talk(api, session_id="s2").say("I like green tea.", metadata={"topic": "tea"})
    path = path_of(api, "tea")
    api.ok("PATCH", path, {"metadata": {"topic": "ZEBRA", "ZEBRA": 1, "checked": True}})
    api.ok("DELETE", "/v1/sessions/ZEBRA?user_id=alice")
    memory = api.ok("GET", path)
    assert (memory["session_id"], memory["metadata"]) == ("s2", {"topic": "tea", "checked": True})
    assert not tables_with("ZEBRA")
    assert api.ok("GET", "/v1/audit/verify")["valid"]


def test_a_memory_goes_with_the_repeat_that_a_merge_of_users_archived(api):
    api.remember("The shed code is ZEBRA-5521")
    api.remember("The shed code is ZEBRA-5521", "visitor")
    api.finish(api.ok("POST", "/v1/users/merge", {"from_user_id": "visitor", "user_id": "alice"}))
    erase(api, path_of(api, "ZEBRA"))
    assert not tables_with("ZEBRA")


def test_a_summary_does_not_outlive_its_messages(api, talk, in_acme):
    talk.say("My locker code is ZEBRA-1.", "My badge is ZEBRA-2.", "I live in Leeds.")
    talk.compact()
    api.ok("DELETE", path_of(api, "ZEBRA-2"))
    let_lapse(api, in_acme, "ZEBRA")
    assert "ZEBRA-2" not in talk.context_text("What is my badge?")
    erase(api, path_of(api, "ZEBRA-1"))
    assert not tables_with("ZEBRA-1")
    assert "Leeds" in json.dumps(talk.get()["summary"])


def test_an_old_version_of_a_summary_goes_with_a_fact_whose_message_has_lapsed(api, talk, in_acme):
    talk.say("My locker code is ZEBRA-1.", "I live in Leeds.")
    talk.end()
    path = path_of(api, "ZEBRA")
    api.ok("DELETE", path)
    run_jobs()
    let_lapse(api, in_acme, "ZEBRA")
    erase(api, path)
    assert not tables_with("ZEBRA")


@pytest.mark.parametrize("request_made", ["erasure", "redaction"])
def test_a_model_that_was_shown_a_memory_does_not_bring_it_back(api, talk, chat_model, request_made):
    path = f"/v1/memories/{api.remember('My locker code is ZEBRA-5521')['memory_id']}"
    said, made = "My locker is now on floor two.", []

    def answer(request):
        shown = "ZEBRA" in request.prompt
        if shown and request_made == "erasure":
            made.append(api.ok("DELETE", path, params={"permanent": "true"}))
        elif shown:
            made.append(redact(api, "ZEBRA-5521"))
        return {"memories": [{"content": f"{said} Its code is ZEBRA-5521." if shown else said, "quote": said}]}

    chat_model.reply(answer, always=True)
    talk.say(said)
    assert made and not tables_with("ZEBRA")
    assert said in api.listed()


def test_a_card_is_masked_in_a_tools_escaped_arguments(talk):
    arguments = json.dumps({"note": "卡号5500005555555559😀\n4111111111111111", "path": "C:\\new"})
    call = {"id": "c1", "type": "function", "function": {"name": "pay", "arguments": arguments}}
    assert talk.send({"role": "assistant", "tool_calls": [call]})["masked"] == ["card"]
    (stored,) = talk.get("/messages")["items"][0]["tool_calls"]
    assert json.loads(stored["function"]["arguments"]) == {"note": "卡号[CARD]😀\n[CARD]", "path": "C:\\new"}


def test_a_correction_drops_the_names_that_were_read_from_the_old_text(api, talk):
    talk.say("My doctor is Anna Plimsoll.")
    path = path_of(api, "Plimsoll")
    assert api.ok("PATCH", path, {"content": "My doctor is Bob Stone."})["entities"] == []
    assert [entity["name"] for entity in api.ok("GET", "/v1/entities?user_id=alice")["items"]] == ["Bob Stone"]
    assert api.ok("POST", f"{path}/restore", {"version": 1})["entities"] == ["Anna Plimsoll"]


def test_a_correction_drops_the_date_that_was_read_from_the_old_text(api, talk):
    talk.say("I moved to Leeds in 1988.")
    path = path_of(api, "1988")
    assert api.ok("PATCH", path, {"content": "Moved to York in 1988."})["event_at"].startswith("1988")
    assert api.ok("PATCH", path, {"content": "Moved to York in 1991."})["event_at"] is None
    assert "1988" not in talk.context_text("When did I move?")
    assert api.ok("POST", f"{path}/restore", {"version": 1})["event_at"].startswith("1988")


def test_a_batch_is_replayed_alike_and_its_record_quotes_nothing(api):
    items = [{"user_id": "alice", "content": "Fine"}, {"user_id": "alice", "content": "Odd", "ZEBRA": 1}]
    first, again = (
        api.ok("POST", "/v1/memories/batch", {"items": items}, headers={"Idempotency-Key": "k"}) for _ in range(2)
    )
    assert first == again and "ZEBRA" in first["items"][1]["error"]["detail"]
    assert not tables_with("ZEBRA")
