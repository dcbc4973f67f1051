import asyncio
import threading

import pytest
from django.core.handlers.wsgi import WSGIRequest
from django.http import HttpResponse

from memoryhub.afterwards import afterwards
from memoryhub.bridge import RECALLS_AT_ONCE, SMALL_BODY, Bridge


def echo(environ, start_response):
    body = environ["wsgi.input"].read(int(environ["CONTENT_LENGTH"]))
    start_response("201 Created", [("Set-Cookie", " a=1"), ("Set-Cookie", "b=2")])
    return HttpResponse(body)


async def post(bridge, path, *parts, length=None):
    """What the bridge sent. A `length` beyond the parts is a client that leaves half way."""
    length, sent = length or sum(map(len, parts)), []
    waiting = [{"type": "http.request", "body": part, "more_body": True} for part in parts]
    waiting.append({"type": "http.request" if length == sum(map(len, parts)) else "http.disconnect"})

    async def receive():
        return waiting.pop(0)

    async def send(message):
        sent.append(message)

    scope = {"type": "http", "method": "POST", "path": path, "query_string": b"", "http_version": "1.1"}
    await bridge(scope | {"headers": [(b"content-length", b"%d" % length)]}, receive, send)
    return sent


def run(coroutine):
    """On a thread of its own, since Playwright may keep a loop on this one."""
    results = []
    thread = threading.Thread(target=lambda: results.append(asyncio.run(coroutine)))
    thread.start()
    thread.join()
    return results[0]


@pytest.mark.parametrize("size", [1, SMALL_BODY - 1, SMALL_BODY])
def test_a_body_in_parts_arrives_whole_whatever_its_size(size):
    start, *rest = run(post(Bridge(echo, 2, take_turns=True), "/v1/context", b"a" * size, b"z"))
    assert (start["status"], start["headers"]) == (201, [(b"set-cookie", b"a=1"), (b"set-cookie", b"b=2")])
    assert b"".join(message["body"] for message in rest) == b"a" * size + b"z"


@pytest.mark.parametrize(("path", "done_by_then"), [("/v1/context", []), ("/v1/memories", ["counted"])])
def test_only_a_recalls_bookkeeping_waits_for_its_reply(path, done_by_then):
    done, seen = [], []

    def app(environ, start_response):
        afterwards(WSGIRequest(environ), done.append, "counted")
        seen.extend(done)
        return echo(environ, start_response)

    run(post(Bridge(app, 2, take_turns=True), path, b"{}"))
    assert (seen, done) == (done_by_then, ["counted"])


def test_half_a_body_reaches_no_view():
    assert run(post(Bridge(echo, 2, take_turns=True), "/v1/memories", b"{}", length=9)) == []


def test_recalls_that_are_stuck_do_not_keep_the_next_from_starting():
    everyone = threading.Barrier(RECALLS_AT_ONCE + 1)

    def meet(environ, start_response):
        everyone.wait(30)
        return echo(environ, start_response)

    async def all_at_once():
        bridge = Bridge(meet, everyone.parties, take_turns=True)
        return await asyncio.gather(*(post(bridge, "/v1/context", b"{}") for _ in range(everyone.parties)))

    assert [sent[0]["status"] for sent in run(all_at_once())] == [201] * everyone.parties
