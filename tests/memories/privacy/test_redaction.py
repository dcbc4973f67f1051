import json

import pytest

from memories.models import Source
from memories.models.index import Chunk, Entry
from tests.fixtures.api import run_jobs
from tests.fixtures.conversations import Talk
from tests.fixtures.traces import tables_with

TOKEN = "ZEBRA-5521"


def redact(api, text=TOKEN, **fields):
    return api.ok("POST", "/v1/redactions", {"user_id": "alice", "text": text, **fields})


def test_one_pasted_secret_goes_from_every_copy_and_the_rest_is_intact(api, talk, in_acme):
    call = {"id": "c1", "type": "function", "function": {"name": "open", "arguments": json.dumps({"code": TOKEN})}}
    talk.say(
        "I keep bees.", f"My locker code is {TOKEN}. I live in Leeds.", {"role": "assistant", "tool_calls": [call]}
    )
    api.ok("PUT", f"{talk.path}/state", {"state": {TOKEN: [TOKEN.lower()]}}, params={"user_id": "alice"})
    talk.end()
    memory = api.remember(f"The shed code is {TOKEN}", entities=[TOKEN], metadata={"code": TOKEN}, key=TOKEN)
    path = f"/v1/memories/{memory['memory_id']}"
    api.ok("PATCH", path, {"content": "The shed has a padlock", "reason": f"{TOKEN} is out of date"})

    preview = redact(api, dry_run=True)
    assert preview["counts"]["messages"] == 2 and tables_with(TOKEN)
    assert redact(api) == preview | {"dry_run": False}

    assert not tables_with("ZEBRA")
    run_jobs()
    assert not tables_with("ZEBRA")
    messages = [message.get("content") for message in talk.get("/messages")["items"]]
    assert messages[:2] == ["I keep bees.", "My locker code is [redacted]. I live in Leeds."]
    assert api.ok("GET", f"{path}/versions")["items"][0]["content"] == "The shed code is [redacted]"
    spans = {one.message.text[one.start : one.end] for one in Source.objects.filter(memory__origin="extracted")}
    assert {"My locker code is [redacted]", "I live in Leeds"} <= {span.rstrip(".") for span in spans}
    assert "[redacted]" in api.recall("locker code")[0]
    assert not Entry.objects.filter(model_key=None).exists()
    assert api.patch(path, json={"content": TOKEN}, headers={"If-Match": '"2"'}).status_code == 412
    assert api.ok("GET", "/v1/audit/verify")["valid"]
    assert redact(api)["occurrences"] == 0


def test_the_old_vector_is_gone_on_return(api, in_acme):
    api.remember(f"The shed code is {TOKEN}")
    old = set(Chunk.objects.values_list("id", flat=True))
    redact(api)
    assert old and not Chunk.objects.filter(id__in=old).exists()


def test_text_that_runs_across_a_messages_parts(api, talk):
    parts = [{"type": "text", "text": "I live at 12 Mill"}, {"type": "text", "text": "Lane with a cat"}]
    talk.say({"role": "user", "content": parts})
    redact(api, "12 Mill Lane")
    assert not tables_with("12 Mill")


def test_a_memory_that_rewords_the_text_is_erased_and_its_neighbour_is_not(api, talk, chat_model):
    said = f"My locker code is {TOKEN} and I live in Leeds."
    facts = ["Has the locker code 5521", "Lives in Leeds"]
    chat_model.reply({"memories": [{"content": fact, "quote": said} for fact in facts]})
    talk.say(said)
    assert (
        redact(api, dry_run=True)["counts"]
        == redact(api)["counts"]
        == {"memories": 0, "versions": 0, "messages": 1, "reworded_memories": 1}
    )
    assert api.listed() == ["Lives in Leeds"]


def test_only_the_named_user_is_touched(api, other_api):
    for client, user_id in ((api, "alice"), (api, "bob"), (other_api, "alice")):
        client.remember(f"Code {TOKEN}", user_id)
    redact(api)
    assert api.listed(user_id="bob") == other_api.listed() == [f"Code {TOKEN}"]
    assert redact(api, user_id="nobody")["occurrences"] == 0


def test_tenant_wide_for_someone_whom_others_mention(api, other_api, client_for, acme):
    api.remember("决策人是张伟明")
    Talk(api, "bob").say("我的经理是张伟明。")
    api.remember("Ask 张伟明 first", None, agent_id="helper")
    api.remember("张伟明 signed it", "held")
    api.ok("POST", "/v1/users/restrictions", {"user_id": "held", "hold": True})
    other_api.remember("张伟明")
    body = {"text": "张伟明", "all_users": True}
    assert client_for(acme, ["read", "write", "erase"]).post("/v1/redactions", json=body).status_code == 403
    assert api.ok("POST", "/v1/redactions", body | {"dry_run": True})["counts"]["messages"] == 1

    job = api.finish(api.ok("POST", "/v1/redactions", body))

    assert job["result"]["held_users"] == 1
    assert [content for content in api.listed() if "张伟明" in content] == ["张伟明 signed it"]
    assert other_api.listed() == ["张伟明"]
    assert "memories_soughttext" not in tables_with("gAAAA")


@pytest.mark.parametrize(
    "body", [{"text": " "}, {"text": "x"}, {"text": "a" * 10_001}, {"text": "ab", "all_users": True}]
)
def test_bad_requests(api, body):
    assert api.post("/v1/redactions", json={"user_id": "alice", **body}).status_code == 400
