"""No slow or greedy client holds what others need. Each test has more of them than the server has threads."""

import asyncio
import io
import json
import socket
import threading
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
from django.conf import settings
from django.http import FileResponse, HttpResponse, StreamingHttpResponse
from django.urls import path
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from benchmarks.installation import wait_until
from memoryhub import urls
from memoryhub.live.feed import Feed
from memoryhub.server import limits
from memoryhub.server.clients import THREADS_PER_CLIENT

CROWD = 40
UPLOAD = "multipart/form-data; boundary=b"


@pytest.fixture
def start(server):
    """Sends a request's head and `body`, and gives the open socket."""
    with ExitStack() as sockets:

        def send(key, line, body=b"", length=None, kind="application/json"):
            address = urlsplit(server)
            sock = sockets.enter_context(socket.create_connection((address.hostname, address.port), 30))
            head = f"{line} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {key}\r\nContent-Type: {kind}\r\n"
            sock.sendall(f"{head}Content-Length: {length or len(body)}\r\n\r\n".encode() + body)
            return sock

        yield send


@pytest.fixture
def route():
    """Serves a view at /extra."""

    def add(view):
        urls.urlpatterns.insert(0, path("extra", view))

    yield add
    del urls.urlpatterns[0]


def status_of(sock):
    return int(sock.recv(12, socket.MSG_WAITALL)[-3:])


def assert_served(client):
    client.timeout = 30
    client.remember("Keeps bees")
    assert client.recall("bees") == ["Keeps bees"]
    assert [client.get(probe).status_code for probe in ("/healthz", "/readyz")] == [200, 200]


def test_the_crowd_outnumbers_the_threads():
    assert CROWD > settings.WEB_THREADS > THREADS_PER_CLIENT


@pytest.mark.parametrize(("line", "kind"), [("POST /v1/memories", "application/json"), ("POST /v1/imports", UPLOAD)])
def test_stalled_bodies_and_uploads_hold_up_nobody(start, api, other_api, line, kind):
    for _ in range(CROWD):
        start(api.key, line, b" " * 50_000, 100_000, kind)
    assert_served(other_api)
    assert_served(api)


@pytest.mark.parametrize("size", [1, 70_000, 600_000])
def test_a_body_in_parts_arrives_whole_and_half_of_one_reaches_no_view(start, api, size):
    bees, hens = (json.dumps({"content": text, "user_id": "alice"}).encode() for text in ("Bees", "Hens"))
    start(api.key, "POST /v1/memories", hens, len(hens) + size).close()
    sock = start(api.key, "POST /v1/memories", b" " * size, size + len(bees))
    sock.sendall(bees)
    assert (status_of(sock), api.listed()) == (201, ["Bees"])


def test_each_cookie_has_its_own_header(route, client_for):
    response = HttpResponse()
    response.set_cookie("a", "1")
    response.set_cookie("b", "2")
    route(lambda request: response)
    assert client_for().get("/extra").headers.get_list("Set-Cookie") == ["a=1; Path=/", "b=2; Path=/"]


def test_a_body_that_stalls_for_long_is_refused(start, api, monkeypatch):
    monkeypatch.setattr(limits, "STALL_SECONDS", 0.2)
    assert status_of(start(api.key, "POST /v1/memories", b"{", 100)) == 408


def test_a_large_upload_is_refused_unread_without_a_key_or_past_the_limit(start, api):
    assert status_of(start("mh_wrong", "POST /v1/imports", length=2**30, kind=UPLOAD)) == 401
    assert status_of(start(api.key, "POST /v1/imports", length=2**33, kind=UPLOAD)) == 413


@pytest.mark.parametrize(("limit", "value"), [("MAX_BYTES", 25_000), ("MAX_CONNECTIONS", {"http": 3})])
def test_a_client_that_holds_too_much_is_refused_until_it_lets_go(start, api, other_api, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)

    def status():
        return api.post("/v1/memories/retrieve", json={"query": "bees " * 400, "user_id": "alice"}).status_code

    assert status() == 200
    held = []
    wait_until(lambda: held.append(start(api.key, "POST /v1/memories", b" " * 8000, 100_000)) or status() == 429, 30)
    assert_served(other_api)
    for sock in held:
        sock.close()
    wait_until(lambda: status() == 200, 30)


class Endless(io.RawIOBase):
    def read(self, size):
        return bytes(size)


def test_downloads_that_are_not_read_hold_up_nobody_and_are_given_up(start, route, api, monkeypatch):
    files = []
    route(lambda request: files.append(file := Endless()) or FileResponse(file))
    assert [status_of(start(api.key, "GET /extra")) for _ in range(CROWD)] == [200] * CROWD
    assert_served(api)
    assert not any(file.closed for file in files)

    monkeypatch.setattr(limits, "STALL_SECONDS", 0.2)
    start(api.key, "GET /extra")
    wait_until(lambda: len(files) > CROWD and files[-1].closed, 30)


@pytest.mark.parametrize("asynchronous", [True, False])
def test_long_streams_are_sent_as_they_are_made_and_hold_up_nobody(route, api, asynchronous):
    done = threading.Event()

    def blocking():
        yield "first\n"
        done.wait(60)
        yield "last\n"

    async def awaiting():
        yield "first\n"
        while not done.is_set():
            await asyncio.sleep(0.1)
        yield "last\n"

    route(lambda request: StreamingHttpResponse(awaiting() if asynchronous else blocking()))
    with ExitStack() as stack:
        stack.callback(done.set)
        streams = [stack.enter_context(api.stream("GET", "/extra")).iter_lines() for _ in range(CROWD)]
        assert {next(lines) for lines in streams} == {"first"}
        assert_served(api)
        done.set()
        assert [list(lines) for lines in streams] == [["last"]] * CROWD


@pytest.mark.parametrize("hangs_up", [False, True])
def test_a_tenants_slow_requests_take_only_its_share_whatever_their_keys(
    start, route, client_for, acme, other_api, hangs_up
):
    running, done = [], threading.Event()
    route(lambda request: running.append(1) or HttpResponse(done.wait(60)))
    keys = [client_for(acme).key for _ in range(4)]
    try:
        first = [start(keys[number % 4], "GET /extra") for number in range(THREADS_PER_CLIENT)]
        wait_until(lambda: len(running) == THREADS_PER_CLIENT, 30)
        for sock in first if hangs_up else ():
            sock.close()
        waiting = [start(keys[number % 4], "GET /extra") for number in range(CROWD)]
        assert_served(other_api)
        assert len(running) == THREADS_PER_CLIENT
    finally:
        done.set()
    assert [status_of(sock) for sock in waiting] == [200] * CROWD


def listen(server, client):
    headers = {"Authorization": f"Bearer {client.key}"}
    return connect(f"{server.replace('http', 'ws')}/ws/events", additional_headers=headers, proxy=None)


def test_a_tenants_many_sockets_hold_up_no_other_and_have_a_limit(server, api, other_api, monkeypatch):
    monkeypatch.setattr("memoryhub.live.consumers.RECHECK_SECONDS", 1)
    monkeypatch.setitem(limits.MAX_CONNECTIONS, "websocket", CROWD)
    stuck, flowing, read = [], threading.Event(), Feed.read

    def slow_for_acme(feed, job_ids):
        if feed.audience.tenant.slug == "acme" and not flowing.is_set():
            stuck.append(feed)
            flowing.wait(60)
        return read(feed, job_ids)

    monkeypatch.setattr(Feed, "read", slow_for_acme)
    flowing.set()
    with ExitStack() as stack:
        crowd = [stack.enter_context(listen(server, api)) for _ in range(CROWD)]
        crowd[0].send("Nobody asked")
        stack.callback(flowing.set)
        with pytest.raises(InvalidStatus, match="403"):
            listen(server, api)
        flowing.clear()
        wait_until(lambda: len(stuck) == THREADS_PER_CLIENT, 30)
        with listen(server, other_api) as other:
            assert_served(other_api)
            assert json.loads(other.recv(30))["type"] == "event"
