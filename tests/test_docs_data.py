"""The JSON and YAML in the manual: each request that is shown is taken, and each reply has the fields shown."""

import json
import logging
import re
from pathlib import Path

import httpx
import pytest
from websockets.sync.client import connect

from memories.recall.evaluation import cases_of
from memoryhub.logs import JsonFormatter
from tests.fixtures.api import run_jobs
from tests.fixtures.transfer import imported

DOCS = Path(__file__).parents[1] / "docs"
FENCED = re.compile(r"^```(?:json|yaml)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def example(page, words):
    """The page's first example that holds these words."""
    return next(code for code in FENCED.findall((DOCS / page).read_text()) if words in code)


def fields(value, path=""):
    """The path of every field, however deep."""
    if isinstance(value, list):
        return {field for item in value for field in fields(item, path)}
    if isinstance(value, dict):
        return {field for name, item in value.items() for field in {f"{path}.{name}", *fields(item, f"{path}.{name}")}}
    return set()


def assert_has_fields(real, shown):
    assert fields(json.loads(shown)) - fields(real) == set()


def test_the_requests_are_taken(api):
    environment = json.loads(example("sharing.md", '"environment"'))
    assert api.ok("PUT", "/v1/agents/ops/environment", environment)["environment"] == environment["environment"]

    file = {"file": ("skills.yaml", example("sharing.md", "skills:"))}
    [skill] = api.ok("POST", "/v1/skills/import", files=file, data={"agent_id": "ops"})["items"]
    assert skill["name"] == "rotate-logs"

    assert api.ok("POST", "/v1/upkeep/preview", json.loads(example("upkeep.md", '"policy"')))["complete"]

    [case] = cases_of([json.loads(example("recall.md", '"expected"'))])
    assert case.expected == ["张总"]


@pytest.mark.parametrize("words", ['"mcpServers": {"memoryhub": {"url"', '"servers"'])
def test_an_mcp_hosts_settings_reach_the_tools(words, server, api):
    text = example("mcp.md", words).replace("http://127.0.0.1:8000", server).replace("KEY", api.key)
    [hosts] = json.loads(text).values()
    url, headers = hosts["memoryhub"]["url"], hosts["memoryhub"]["headers"]
    reply = httpx.post(url, headers=headers, json={"jsonrpc": "2.0", "id": 1, "method": "tools/list"}, trust_env=False)
    assert "recall" in [tool["name"] for tool in reply.json()["result"]["tools"]]


def test_a_conversations_replies(api, talk):
    [message_id] = talk.say("Hi! I live in Leeds")
    assert_has_fields(api.ok("GET", f"/v1/messages/{message_id}/decisions"), example("extraction.md", '"outcome"'))
    job = api.finish(talk.send("Please forget that I live in Leeds."))
    assert_has_fields(job["result"], example("forgetting.md", '"forgotten"'))


def test_a_documents_passage_and_a_profiles_field(api):
    file = {"file": ("handbook.md", "# Leave\nStaff get 25 days of paid leave a year.")}
    api.finish(api.ok("POST", "/v1/documents", files=file, data={"user_id": "alice"}))
    [passage] = api.ok("GET", "/v1/memories?user_id=alice")["items"]
    assert_has_fields(passage, example("documents.md", '"heading"'))

    api.ok("PATCH", "/v1/settings", {"shaping": {"profile_fields": [{"name": "shoe_size", "description": "Shoes"}]}})
    api.ok("PATCH", "/v1/profile", {"user_id": "alice", "fields": {"shoe_size": "39"}})
    assert_has_fields(api.ok("GET", "/v1/profile?user_id=alice"), example("shaping.md", '"memory_ids"'))


def test_an_imports_report(api):
    imported(api, "content\nKeeps bees\n", user_id="alice")
    report = imported(api, "content,importance\nKeeps bees,\nLikes tea,\n,0.5\n", user_id="alice")
    again = imported(api, "content\nKeeps bees\n", user_id="alice")
    assert_has_fields([report, again], example("import-export.md", '"import_id"'))


def test_the_events_of_a_socket_and_a_webhook(api, server, receiver):
    api.ok("POST", "/v1/webhooks", {"url": receiver.url, "events": ["memory.created"]})
    headers, shown = {"Authorization": f"Bearer {api.key}"}, example("console.md", '"type": "event"')
    with connect(f"{server.replace('http', 'ws')}/ws/events", additional_headers=headers, proxy=None) as socket:
        api.remember("Likes jazz")
        notices = (json.loads(socket.recv(20)) for _ in range(20))
        assert_has_fields(next(one for one in notices if one["type"] == "event"), shown.splitlines()[0])
    run_jobs(hurry=True)
    assert_has_fields(receiver.events, example("webhooks.md", '"memory.created"'))


def test_a_line_of_the_log(api, caplog, monkeypatch):
    monkeypatch.setenv("MEMORYHUB_ROLE", "web")
    with caplog.at_level(logging.INFO, "memoryhub.requests"):
        caplog.handler.setFormatter(JsonFormatter())
        api.listed()
    assert_has_fields(json.loads(caplog.text.splitlines()[-1]), example("operations.md", '"request_id"'))
