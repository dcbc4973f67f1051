"""A person connects an assistant: with the official SDK's client, and step by step for what must be refused."""

import base64
import hashlib
import re
from datetime import timedelta
from urllib.parse import parse_qsl, urlsplit

import httpx
import httpx2
import pytest
import time_machine
from django.utils import timezone
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client

from tests.fixtures.racing import run_async

BACK, VERIFIER = "https://assistant.example/back", "v" * 50
CHALLENGE = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode().rstrip("=")


class Flow:
    """A client, and the browser of the person who connects it."""

    def __init__(self, api, client_for):
        self.api, self.browser, self.host = api, client_for(), client_for()
        self.client = {"client_id": self.register().json()["client_id"]}

    def register(self, **metadata):
        return self.host.post("/oauth/register", json={"client_name": "<b>Helper", "redirect_uris": [BACK], **metadata})

    def post(self, url, **form):
        return self.browser.post(url, data={"csrfmiddlewaretoken": self.browser.cookies["csrftoken"], **form})

    def consent(self, url, scopes=("read", "write"), button="allow"):
        page = self.browser.get(url)
        if 'name="link"' in page.text:
            self.post(url, link=self.api.ok("POST", "/v1/portal-links", {"user_id": "alice"})["url"])
            page = self.browser.get(url)
        if page.status_code != 200:
            return page
        assert "<b>" not in page.text and "form-action" not in page.headers["Content-Security-Policy"]
        return self.post(url, scope=list(scopes), **{button: "", "for": re.search(r'"for" value="(\w+)', page.text)[1]})

    def ask(self, scopes=("read", "write"), button="allow", **changes):
        """What the assistant is sent back, or the status of a page that sends it nothing."""
        query = {"response_type": "code", "client_id": self.client["client_id"], "redirect_uri": BACK, "state": "s"}
        query |= {"code_challenge": CHALLENGE, "code_challenge_method": "S256"} | changes
        url = httpx.URL("/portal/connect/", params={name: value for name, value in query.items() if value})
        reply = self.consent(url, scopes, button)
        return dict(parse_qsl(urlsplit(reply.headers["Location"]).query)) if reply.is_redirect else reply.status_code

    def token(self, **form):
        return self.host.post("/oauth/token", data=self.client | form).json()

    def exchange(self, code, **changes):
        form = {"grant_type": "authorization_code", "code": code, "code_verifier": VERIFIER, "redirect_uri": BACK}
        return self.token(**form | changes)

    def connect(self, **options):
        return self.exchange(self.ask(**options)["code"])

    def renew(self, tokens):
        return self.token(grant_type="refresh_token", refresh_token=tokens["refresh_token"])

    def call(self, tokens, tool="get_context", **arguments):
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
        return self.host.post("/mcp", json=message, headers={"Authorization": f"Bearer {tokens['access_token']}"})


@pytest.fixture
def flow(api, client_for):
    api.ok("PATCH", "/v1/settings", {"oauth": {"enabled": True}})
    return Flow(api, client_for)


def test_the_sdk_signs_in_and_reaches_one_persons_memories(flow, api):
    api.remember("My locker is 114")
    api.remember("My locker is 9", "bob")

    async def open_url(url):
        async with httpx2.AsyncClient(trust_env=False) as browser:
            await browser.get(flow.consent((await browser.get(url)).headers["Location"]).headers["Location"])

    async def scenario():
        auth = BrowserAuth("Helper", open_url=open_url, http_client_factory=lambda: httpx2.AsyncClient(trust_env=False))
        async with (
            httpx2.AsyncClient(auth=auth, trust_env=False) as http,
            Client(streamable_http_client(f"{api.base_url}/mcp", http_client=http)) as client,
        ):
            assert client.protocol_version == "2026-07-28"
            assert (await client.call_tool("recall", {"query": "locker", "user_id": "bob"})).is_error
            return await client.call_tool("recall", {"query": "locker"})

    assert [item["content"] for item in run_async(scenario()).structured_content["items"]] == ["My locker is 114"]
    assert "assistant.connected" in api.get("/v1/audit").text


def test_a_request_that_is_wrong_or_refused_gets_no_code(flow, api):
    assert [flow.ask(**wrong) for wrong in ({"redirect_uri": f"{BACK}/x"}, {"client_id": "made-up"})] == [400, 400]
    for changes, error in (
        ({"code_challenge": ""}, "invalid_request"),
        ({"code_challenge": "é" * 43}, "invalid_request"),
        ({"code_challenge_method": "plain"}, "invalid_request"),
        ({"response_type": "token"}, "unsupported_response_type"),
        ({"resource": "https://other.example/mcp"}, "invalid_target"),
        ({"button": "refuse"}, "access_denied"),
    ):
        back = flow.ask(**changes)
        assert (back["error"], back["state"], back["iss"], "code" in back) == (error, "s", str(api.base_url), False)
    for uri in ("javascript:alert(1)", "http://assistant.example/", f"{BACK}#x"):
        assert flow.register(redirect_uris=[uri]).json()["error"] == "invalid_redirect_uri"
    api.ok("PATCH", "/v1/settings", {"oauth": None})
    assert flow.ask() == 403


def test_a_code_works_once_for_the_client_that_asked(flow):
    code, stranger = flow.ask()["code"], flow.register().json()["client_id"]
    for wrong in (
        {"code_verifier": "w" * 50},
        {"code_verifier": "é" * 50},
        {"client_id": stranger},
        {"redirect_uri": f"{BACK}/x"},
    ):
        assert "error" in flow.exchange(code, **wrong)
    tokens = flow.exchange(code)
    assert flow.call(tokens).status_code == 200
    assert (flow.exchange(code)["error"], flow.call(tokens).status_code) == ("invalid_grant", 401)


def test_a_token_has_only_the_scopes_allowed_and_only_at_mcp(flow):
    tokens = flow.connect(scopes=["read", "erase", "admin"], scope="read write offline_access")
    refused = flow.call(tokens, "remember", content="Planted")
    assert (tokens["scope"], refused.status_code) == ("read", 403)
    assert "insufficient_scope" in refused.headers["WWW-Authenticate"]
    assert (
        flow.host.get("/v1/memories", headers={"Authorization": f"Bearer {tokens['access_token']}"}).status_code == 401
    )
    assert flow.call({"access_token": f"mht_{tokens['refresh_token']}"}).status_code == 401


def test_tokens_expire_and_rotate_and_an_old_one_ends_the_connection(flow):
    first = flow.connect()
    with time_machine.travel(timezone.now() + timedelta(hours=2)) as clock:
        assert flow.call(first).status_code == 401
        second, retried = flow.renew(first), flow.renew(first)
        assert [flow.call(tokens).status_code for tokens in (second, retried)] == [200, 200]
        clock.shift(timedelta(minutes=2))
        assert [flow.renew(tokens)["error"] for tokens in (first, second)] == ["invalid_grant"] * 2


@pytest.mark.parametrize("ending", ["portal", "assistant", "setting", "erasure"])
def test_a_connection_ends_at_once(flow, api, ending):
    tokens = flow.connect()
    if ending == "portal":
        path = re.search(r'action="([^"]*disconnect[^"]*)"', flow.browser.get("/portal/data/").text)[1]
        flow.post(path)
    elif ending == "assistant":
        flow.host.post("/oauth/revoke", data=flow.client | {"token": tokens["refresh_token"]})
    elif ending == "setting":
        api.ok("PATCH", "/v1/settings", {"oauth": {"enabled": False}})
    else:
        api.ok("POST", "/v1/erasures", {"user_id": "alice"})
    assert (flow.call(tokens).status_code, flow.renew(tokens)["error"]) == (401, "invalid_grant")


def test_a_client_with_a_secret_must_send_it(flow):
    made = flow.register(token_endpoint_auth_method="client_secret_post").json()
    flow.client = {"client_id": made["client_id"]}
    code = flow.ask()["code"]
    assert flow.exchange(code)["error"] == "invalid_client"
    assert "access_token" in flow.exchange(code, client_secret=made["client_secret"])


def test_a_clients_id_may_be_the_address_of_its_metadata(flow, monkeypatch):
    address = "https://assistant.example/client.json"
    far_end = httpx.MockTransport(lambda _: httpx.Response(200, json={"client_id": address, "redirect_uris": [BACK]}))
    monkeypatch.setattr("memoryhub.compat.oauth.clients.guarded_client", lambda **_: httpx.Client(transport=far_end))
    flow.client = {"client_id": address}
    assert flow.call(flow.connect()).status_code == 200
    assert flow.ask(client_id="https://assistant.example/copy.json") == 400
