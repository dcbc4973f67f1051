"""The time that the chat proxy adds to the first token, beside the time of one context call."""

import argparse
import json
import statistics
import tempfile
import threading
import time
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import httpx

from benchmarks.installation import Installation, wait_until

ALLOWANCE_MS = 10
TOPICS = ("the budget", "my sister's wedding", "the cargo bike", "the Porto trip", "the garden", "Friday's report")


class Provider(BaseHTTPRequestHandler):
    """Streams its first token at once, so that all of the wait is the proxy's."""

    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_POST(self) -> None:
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        delta = {"content": f"Answer {len(asked['messages'])}" if asked.get("stream") else '{"memories": []}'}
        reply = json.dumps({"choices": [{"index": 0, "delta" if asked.get("stream") else "message": delta}]})
        body = (f"data: {reply}\n\ndata: [DONE]\n\n" if asked.get("stream") else reply).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if asked.get("stream") else "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: Any) -> None:
        pass


def first_byte(client: httpx.Client, path: str, body: dict[str, Any]) -> float:
    started = time.perf_counter()
    with client.stream("POST", path, json=body) as response:
        parts = response.raise_for_status().iter_raw()
        next(parts)
        milliseconds = (time.perf_counter() - started) * 1000
        list(parts)
    return milliseconds


def settle(hub: httpx.Client) -> None:
    """The last turn's jobs would compete for the processor, as they don't while a person reads and types."""
    wait_until(lambda: not any(hub.get(f"/v1/jobs?status={one}").json()["items"] for one in ("queued", "running")))


def measure(hub: httpx.Client, direct: httpx.Client, turns: int) -> dict[str, float]:
    notes = [{"user_id": "u", "content": f"Note {n} on {TOPICS[n % len(TOPICS)]}", "dedupe": False} for n in range(200)]
    hub.post("/v1/memories/batch", json={"items": notes}).raise_for_status()
    history: list[dict[str, str]] = []
    times = defaultdict(list)
    for turn in range(turns):
        query = f"What did I decide about {TOPICS[turn % len(TOPICS)]} in week {turn}?"
        history.append({"role": "user", "content": query})
        chat = {"model": "any", "user": "u", "stream": True, "messages": history}
        sessions = hub.get("/v1/sessions?user_id=u").json()["items"]
        asked = {"user_id": "u", "query": query, "session_id": sessions[0]["session_id"] if sessions else None}
        calls = [("context", hub, "/v1/context", asked), ("proxy", hub, "/openai/v1/chat/completions", chat)]
        for name, *call in [("direct", direct, "/chat/completions", chat), *calls[:: 1 if turn % 2 else -1]]:
            settle(hub)
            times[name].append(first_byte(*call))
        history.append({"role": "assistant", "content": f"Answer {len(history) + 1}"})
    return {name: statistics.median(values) for name, values in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=60)
    turns = parser.parse_args().turns
    provider = ThreadingHTTPServer(("127.0.0.1", 0), Provider)
    threading.Thread(target=provider.serve_forever, daemon=True).start()
    host = f"127.0.0.1:{provider.server_port}"
    with tempfile.TemporaryDirectory() as folder, Installation(Path(folder), MEMORYHUB_OUTBOUND_ALLOW=host) as place:
        Path(folder).chmod(0o755)
        hub = place.serve("--processes", "1").client(place.ask("tenant", "create", "bench")["api_key"])
        model = {"base_url": f"http://{host}", "model": "instant", "gather_seconds": 0}
        hub.patch("/v1/settings", json={"chat_model": model}).raise_for_status()
        median = measure(hub, httpx.Client(base_url=f"http://{host}", trust_env=False), turns)
    added = median["proxy"] - median["direct"]
    print(f"Medians of {turns} turns, in ms: " + ", ".join(f"{name} {value:.1f}" for name, value in median.items()))
    print(f"Added to the first token: {added:.1f} ms, {added / median['context']:.2f} of a context call")
    print(f"As a share of a context call plus {ALLOWANCE_MS} ms: {added / (median['context'] + ALLOWANCE_MS):.2f}")


if __name__ == "__main__":
    main()
