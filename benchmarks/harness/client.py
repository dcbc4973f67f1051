"""A client for one tenant. It uses `http.client`, whose own cost is small beside what is being timed."""

import http.client
import json
import time
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any
from urllib.parse import quote, urlsplit

from benchmarks.sets import Fact, Turn

Labels = dict[str, Sequence[str]]
"""The labels that finding each message or memory counts for, by its id."""


class Client:
    def __init__(self, url: str, key: str) -> None:
        self.url, self.key = url, key
        self._timing = ""
        self._connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=300)
        self._used = 0.0

    @property
    def stages(self) -> dict[str, float]:
        """The last reply's `Server-Timing`."""
        timings = (part.strip().partition(";dur=") for part in self._timing.split(","))
        return {stage: float(spent) for stage, _, spent in timings if spent}

    def another(self) -> "Client":
        return Client(self.url, self.key)

    def call(self, method: str, path: str, body: Any = None) -> Any:
        if time.monotonic() - self._used > 30:  # the server may have closed an idle connection
            self._connection.close()
        headers = {"Authorization": f"Bearer {self.key}", "Content-Type": "application/json"}
        self._connection.request(method, path, None if body is None else json.dumps(body).encode(), headers)
        reply = self._connection.getresponse()
        content, self._used = reply.read(), time.monotonic()
        if reply.status >= 300:
            raise RuntimeError(f"{method} {path} answered {reply.status}: {content[:300]!r}")
        self._timing = reply.getheader("Server-Timing", "")
        return json.loads(content or "null")

    def recall(self, user: str, query: str, top_k: int = 10, **more: Any) -> list[dict[str, Any]]:
        body = {"user_id": user, "query": query, "top_k": top_k, **more}
        return self.call("POST", "/v1/memories/retrieve", body)["items"]

    def send_turns(self, user: str, turns: Iterable[Turn], extract: bool = True) -> tuple[Labels, list[str]]:
        """Send a history, a session to a call. Gives its labels and the jobs to wait for."""
        labels: Labels = {}
        jobs = []
        for session, group in groupby(turns, lambda turn: turn.session):
            said = list(group)
            body = {"user_id": user, "messages": [_message(turn) for turn in said], "extract": extract}
            reply = self.call("POST", f"/v1/sessions/{quote(session, safe='')}/messages", body)
            labels |= {message_id: [turn.label] for message_id, turn in zip(reply["message_ids"], said, strict=True)}
            jobs.append(reply["job_id"])
        return labels, jobs

    def write_facts(self, user: str, facts: Sequence[Fact]) -> Labels:
        labels: dict[str, list[str]] = {}
        for start in range(0, len(facts), 200):
            batch = facts[start : start + 200]
            items = [{"user_id": user, "content": fact.text, "valid_from": fact.at.isoformat()} for fact in batch]
            for fact, item in zip(
                batch, self.call("POST", "/v1/memories/batch", {"items": items})["items"], strict=True
            ):
                labels.setdefault(item["memory_id"], []).extend(fact.labels)
        return dict(labels)

    def wait_for(self, jobs: Iterable[str]) -> None:
        for job_id in jobs:
            while (job := self.call("GET", f"/v1/jobs/{job_id}"))["status"] != "succeeded":
                if job["status"] == "failed":
                    raise RuntimeError(f"A job failed: {job['error']}")
                time.sleep(0.2)

    def wait_for_reranker(self, user: str) -> None:
        """The first recall that asks for it starts its download."""
        deadline, body = time.monotonic() + 600, {"user_id": user, "query": "anything", "rerank": True}
        while not self.call("POST", "/v1/memories/retrieve", body)["reranked"]:
            if time.monotonic() > deadline:
                raise RuntimeError("The reranker did not load: see the server's log.")
            time.sleep(2)


def labels_found(items: Iterable[dict[str, Any]], labels: Labels) -> list[str]:
    ids = (each for item in items for each in [item.get("memory_id"), *item["source_message_ids"]])
    return [label for each in ids for label in labels.get(each, ())]


def _message(turn: Turn) -> dict[str, str]:
    named = {"name": turn.name} if turn.name else {}
    return {"role": turn.role, "content": turn.text, "created_at": turn.at.isoformat(), **named}
