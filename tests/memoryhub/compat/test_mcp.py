"""The official SDK's client, against `/mcp`."""

from contextlib import asynccontextmanager

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.fixtures.racing import run_async


@asynccontextmanager
async def connected(api, **options):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {api.key}"}, trust_env=False) as http,
        Client(streamable_http_client(f"{api.base_url}/mcp", http_client=http), **options) as client,
    ):
        yield client


def call(api, tool, **arguments):
    async def scenario():
        async with connected(api) as client:
            return await client.call_tool(tool, arguments)

    return run_async(scenario())


def tools(api):
    async def scenario():
        async with connected(api) as client:
            return {tool.name: tool for tool in (await client.list_tools()).tools}

    return run_async(scenario())


def test_remember_recall_correct_and_forget(api):
    memory_id = call(api, "remember", content="My locker is 114", user_id="alice").structured_content["memory_id"]
    call(api, "correct", memory_id=memory_id, content="My locker is 141")
    [found] = call(api, "recall", query="locker", user_id="alice").structured_content["items"]
    assert (found["memory_id"], found["content"]) == (memory_id, "My locker is 141")
    assert "141" in call(api, "get_context", query="which locker is mine?", user_id="alice").content[0].text
    call(api, "forget", memory_id=memory_id)
    assert api.listed(status="deleted") == ["My locker is 141"]
    call(api, "forget", memory_id=memory_id, permanent=True)
    assert api.listed(status="deleted") == []


def test_with_a_bound_key_the_model_cannot_name_another_user(api, client_for, acme):
    bob, secret = client_for(acme, user_id="bob"), api.remember("The shed code is ZEBRA")
    assert "user_id" in tools(api)["recall"].input_schema["properties"]
    assert "user_id" not in tools(bob)["recall"].input_schema["properties"]
    assert call(bob, "recall", query="shed code").structured_content == {"items": []}
    assert call(bob, "recall", query="shed code", user_id="alice").is_error
    assert call(bob, "remember", content="Planted", user_id="alice").is_error
    assert call(bob, "forget", memory_id=secret["memory_id"]).is_error
    assert api.listed() == [secret["content"]]


def test_a_key_is_offered_only_what_its_scopes_allow(client_for, acme):
    reader = client_for(acme, ["read"])
    assert set(tools(reader)) == {"recall", "get_context"}
    assert "write scope" in call(reader, "remember", content="x", user_id="alice").content[0].text


def test_a_bad_call_is_explained(api):
    assert "top_k" in call(api, "recall", query="x", user_id="alice", top_k=0).content[0].text
    assert api.post("/mcp", content=b"{").json()["error"]["code"] == -32700
    assert api.post("/mcp", json=[]).json()["error"]["code"] == -32600
    assert api.get("/mcp").status_code == 405


def test_naming_the_user_keeps_a_change_to_their_memories(api):
    memory_id = api.remember("My locker is 114", pinned=True)["memory_id"]
    api.remember("My locker is 9", user_id="bob")
    for stranger in ({"user_id": "bob"}, {"user_id": "nobody"}, {"agent_id": "alice"}):
        assert call(api, "forget", memory_id=memory_id, **stranger).is_error
        assert call(api, "correct", memory_id=memory_id, content="Wrong", **stranger).is_error
    call(api, "correct", memory_id=memory_id, content="My locker is 141", user_id="alice")
    assert "141" in call(api, "get_context", user_id="alice").content[0].text
    call(api, "forget", memory_id=memory_id, user_id="alice")
    assert api.listed(status="deleted") == ["My locker is 141"]


def test_the_sdk_speaks_the_current_revision_and_the_one_before(api):
    async def scenario(mode):
        async with connected(api, mode=mode) as client:
            return client.protocol_version, len((await client.list_tools()).tools)

    assert [run_async(scenario(mode)) for mode in ("auto", "legacy")] == [("2026-07-28", 5), ("2025-11-25", 5)]


def test_a_request_must_meet_its_revisions_rules(api):
    def post(method="tools/call", version="2026-07-28", **changes):
        meta = {"io.modelcontextprotocol/protocolVersion": version, "io.modelcontextprotocol/clientCapabilities": {}}
        params = {"name": "recall", "arguments": {"user_id": "alice", "query": "x"}, "_meta": meta if version else {}}
        headers = {"MCP-Protocol-Version": version or "2026-07-28", "Mcp-Method": method, "Mcp-Name": "recall"}
        headers = {name: value for name, value in (headers | changes).items() if value}
        reply = api.post("/mcp", json={"jsonrpc": "2.0", "id": 1, "method": method, "params": params}, headers=headers)
        return reply.status_code, reply.json().get("error", {}).get("code") or reply.json()["result"]["resultType"]

    assert post() == post("server/discover") == post(**{"Mcp-Name": "=?base64?cmVjYWxs?="}) == (200, "complete")
    assert post(version="1999-01-01") == post("initialize", "nonsense") == (400, -32022)
    assert post(version="") == (400, -32602)
    assert post("ping") == post("initialize") == (404, -32601)
    for header, other in (("MCP-Protocol-Version", "2025-11-25"), ("Mcp-Method", "tools/list"), ("Mcp-Name", "forget")):
        assert post(**{header: other}) == post(**{header: ""}) == (400, -32020)


def test_a_foreign_origin_is_refused_with_or_without_a_key(api, client_for, settings):
    def status(client, origin):
        return client.post(
            "/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "ping"}, headers={"Origin": origin}
        ).status_code

    settings.MEMORYHUB_MCP_ORIGINS = ["https://host.example"]
    assert [status(api, origin) for origin in (str(api.base_url), "https://host.example")] == [200, 200]
    assert {status(client, origin) for client in (api, client_for()) for origin in ("https://a.example", "null")} == {
        403
    }
