"""The Python client, against the running server."""

from datetime import UTC, datetime

import httpx
import pytest
from memoryhub_client import ApiError, AsyncMemoryhub, Memoryhub, Unreachable, client

from tests.fixtures.racing import run_async


@pytest.fixture
def hub(server, api):
    with Memoryhub(server, api.key) as hub:
        yield hub


class Lossy(httpx.HTTPTransport):
    """Delivers each request, and then spoils the first answers."""

    def __init__(self, *spoilers):
        super().__init__()
        self.spoilers = list(spoilers)

    def handle_request(self, request):
        response = super().handle_request(request)
        if not self.spoilers:
            return response
        response.close()
        if isinstance(spoiler := self.spoilers.pop(0), Exception):
            raise spoiler
        return spoiler


def through(hub, transport):
    hub.http = httpx.Client(base_url=hub.http.base_url, headers=hub.http.headers, transport=transport)


def test_a_write_whose_answer_is_lost_is_retried_and_made_once(hub, api):
    through(hub, Lossy(httpx.ReadTimeout("lost"), httpx.Response(503, headers={"Retry-After": "0"})))
    assert hub.remember("Once", user_id="alice", dedupe=False)["content"] == "Once"
    assert api.listed() == ["Once"]


def test_retries_are_bounded(hub):
    hub.retries = 0
    through(hub, Lossy(httpx.ConnectError("down")))
    with pytest.raises(Unreachable):
        hub.recall("anything", user_id="alice")


def test_a_refusal_has_its_code(hub):
    memory = hub.remember("First", user_id="alice", expires_at=datetime(2999, 1, 1, tzinfo=UTC))
    hub.update(memory["memory_id"], content="Second", if_version=1)
    with pytest.raises(ApiError) as refusal:
        hub.update(memory["memory_id"], content="Third", if_version=1)
    assert (refusal.value.status, refusal.value.code) == (412, "stale_version")


def test_lists_are_paged_through(hub, monkeypatch):
    monkeypatch.setattr(client, "PAGE", 2)
    hub.remember_many({"content": f"Note {n}", "user_id": "alice"} for n in range(5))
    assert len({memory["memory_id"] for memory in hub.memories(user_id="alice")}) == 5


@pytest.mark.parametrize("session_id", ["a/b %2F 张?", ".."])
def test_any_id_survives_the_path(hub, session_id):
    hub.set_state(session_id, {"step": 1}, user_id="alice")
    assert hub.session(session_id, user_id="alice")["session_id"] == session_id


def test_the_async_client_waits_for_a_job(server, api, worker):
    async def scenario():
        async with AsyncMemoryhub(server, api.key) as hub:
            said = [{"role": "user", "content": "I am allergic to shellfish."}]
            job = await hub.wait(await hub.add_messages("s1", said, user_id="alice"))
            return job["status"], [memory["content"] async for memory in hub.memories(user_id="alice")]

    status, [content] = run_async(scenario())
    assert (status, "shellfish" in content) == ("succeeded", True)
