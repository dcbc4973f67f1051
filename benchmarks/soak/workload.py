"""One tenant's agents. They retry as a careful client would, and remember what they were promised."""

import itertools
import json
import re
import threading
import time
import uuid
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any

import httpx

USERS = ("ann", "bo", "chen")
GIVE_UP_SECONDS = 120
# Every text carries a mark of whose it is, in letters only, so that no rule takes it for personal data.
MARK = re.compile(r"mark-([a-z]+)-([a-z]+)-[a-z]+")


class Busy(Exception):
    """The server has as much of this work as it takes, and promised nothing."""


def letters(number: int) -> str:
    return "".join(chr(ord("a") + int(digit)) for digit in str(number))


class Workload:
    def __init__(self, tenant: str, client: httpx.Client) -> None:
        self.tenant, self.client = tenant, client
        self.memories: dict[str, list[str]] = defaultdict(list)  # marks by user, once acknowledged
        self.messages: dict[str, list[str]] = defaultdict(list)
        self.erased: list[str] = []
        self.jobs: dict[str, str] = {}  # id: what it was for
        self.problems: list[str] = []
        self.calls: Counter[str] = Counter()
        self.slowest_refusal = 0.0
        self._numbers = itertools.count()

    def threads(self, stop: threading.Event) -> list[threading.Thread]:
        pauses = {self.write: 0.1, self.recall: 0.2, self.talk: 0.7, self.upload: 3, self.erase: 3}
        return [threading.Thread(target=self._repeat, args=(*item, stop), daemon=True) for item in pauses.items()]

    def write(self, user: str) -> None:
        mark = self._mark(user)
        # With `dedupe` off, only the idempotency key stands between a retry and a double.
        self.call("POST", "/v1/memories", json={"user_id": user, "content": f"Keeps {mark}", "dedupe": False})
        self.memories[user].append(mark)

    def write_batch(self, users: list[str]) -> None:
        marks = [(user, self._mark(user)) for user in users]
        items = [{"user_id": user, "content": f"Keeps {mark}"} for user, mark in marks]
        results = self.call("POST", "/v1/memories/batch", json={"items": items})["items"]
        for (user, mark), result in zip(marks, results, strict=True):
            self.expect(result["status"] == 201, f"a batch item was answered with {result}")
            self.memories[user].append(mark)

    def recall(self, user: str) -> set[str]:
        reply = self.call("POST", "/v1/memories/retrieve", json={"user_id": user, "query": "keeps mark", "top_k": 20})
        return set(self.marks_in(reply["items"], user))

    def talk(self, user: str) -> None:
        mark = self._mark(user)
        body = {"user_id": user, "messages": [{"role": "user", "content": f"My parrot is called {mark}."}]}
        self.jobs[self.call("POST", "/v1/sessions/talk/messages", json=body)["job_id"]] = "conversation"
        self.messages[user].append(mark)

    def upload(self, user: str) -> None:
        marks = [self._mark(user) for _ in range(10)]
        lines = "".join(json.dumps({"content": f"Imported {mark}"}) + "\n" for mark in marks)
        try:
            reply = self.call("POST", "/v1/imports", data={"user_id": user}, files={"file": ("notes.jsonl", lines)})
        except Busy:
            return
        self.jobs[reply["job_id"]] = "import" if user in USERS else "import for an erased user"
        self.memories[user] += marks

    def erase(self, _: str) -> None:
        """Erase someone whose conversation and import are still queued."""
        user = f"gone{letters(next(self._numbers))}"
        for act in (self.write, self.talk, self.upload):
            act(user)
        self.jobs[self.call("POST", "/v1/erasures", json={"user_id": user})["job_id"]] = "erasure"
        self.erased.append(user)
        self.expect(not self.recall(user), "an erased user's text was recalled")

    def call(self, method: str, path: str, **request: Any) -> Any:
        """Send until it is answered, always with the same idempotency key."""
        headers, deadline = {"Idempotency-Key": uuid.uuid4().hex}, time.monotonic() + GIVE_UP_SECONDS
        while time.monotonic() < deadline:
            try:
                reply = self.client.request(method, path, headers=headers, **request)
            except httpx.TransportError:
                self.calls["no answer"] += 1
            else:
                self.calls[str(reply.status_code)] += 1
                if reply.is_success:
                    return reply.json()
                if reply.status_code == 503:
                    self.slowest_refusal = max(self.slowest_refusal, reply.elapsed.total_seconds())
                if reply.status_code == 429:
                    raise Busy
                if "Retry-After" not in reply.headers:
                    raise RuntimeError(f"{method} {path} gave {reply.status_code}: {reply.text[:200]}")
            time.sleep(0.2)
        raise TimeoutError(f"{method} {path} was never answered")

    def listed(self, path: str, **params: str) -> list[dict[str, Any]]:
        page = self.call("GET", path, params={"limit": 200, **params})
        more = self.listed(path, **params | {"cursor": page["next_cursor"]}) if page["next_cursor"] else []
        return page["items"] + more

    def marks_in(self, items: list[dict[str, Any]], user: str) -> list[str]:
        found = [match for item in items for match in MARK.finditer(item["content"])]
        self.expect(all(match.groups() == (self.tenant, user) for match in found), "someone else's text was returned")
        return [match.group() for match in found]

    def expect(self, holds: bool, problem: str) -> None:
        if not holds:
            self.problems.append(f"{self.tenant}: {problem}")

    def _mark(self, user: str) -> str:
        return f"mark-{self.tenant}-{user}-{letters(next(self._numbers))}"

    def _repeat(self, act: Callable[[str], object], pause: float, stop: threading.Event) -> None:
        for user in itertools.cycle(USERS):
            try:
                act(user)
            except Exception as error:
                self.expect(False, repr(error))
            if stop.wait(pause):
                return
