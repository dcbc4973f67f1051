"""Recall under load: many connections, a bulk import, memory over many requests, and writers on one audit chain."""

import argparse
import json
import subprocess
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import count, cycle, islice
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks.harness.client import Client
from benchmarks.harness.hub import Hub, running_hub
from benchmarks.harness.report import percentile, say, show, timed
from benchmarks.installation import descendants
from benchmarks.sets import Person
from benchmarks.sets.public import read_locomo

CONNECTIONS, WRITERS = 32, 8
SECONDS, ROUNDS, WARM_UP = 8, 5, 200
TENANT = "load"


class Load:
    def __init__(self, hub: Hub, people: list[Person], requests: int) -> None:
        self.hub, self.people, self.requests, self.client = hub, people, requests, hub.client(TENANT)
        self.user, self.questions = people[0].name, cycle([each.text for each in people[0].questions])
        self.client.wait_for(self.client.send_turns(self.user, people[0].turns)[1])

    def ask(self, client: Client) -> None:
        client.recall(self.user, next(self.questions))

    def connections(self) -> dict[str, Any]:
        """Any reply but a success ends the run. The two take turns, since a shared machine's speed drifts."""
        rate([self.client] * CONNECTIONS, self.ask, calls=WARM_UP)
        rounds = [{many: rate([self.client] * many, self.ask) for many in (1, CONNECTIONS)} for _ in range(ROUNDS)]
        rates = {many: round(fmean(each[many] for each in rounds), 1) for many in rounds[0]}
        named = {f"recalls_per_s_at_{many}": value for many, value in rates.items()}
        return named | {"ratio": round(rates[CONNECTIONS] / rates[1], 2)}

    def importing(self) -> dict[str, Any]:
        idle = [timed(self.ask, self.client) for _ in range(300)]
        job_id, busy, deadline = self._start_import(), [], time.monotonic() + 3 * SECONDS
        while time.monotonic() < deadline and not self._has_ended(job_id):
            busy += [timed(self.ask, self.client) for _ in range(20)]
        self.client.wait_for([job_id])
        figures = {"idle_p95_ms": percentile(idle, 95), "importing_p95_ms": percentile(busy, 95)}
        return figures | {"ratio": round(figures["importing_p95_ms"] / figures["idle_p95_ms"], 2), "recalls": len(busy)}

    def audit_lock(self) -> dict[str, Any]:
        """Edits that need no embedding, by writers who share one chain and by writers who have a chain each."""
        rates = {}
        apart = [self.hub.client(f"writer-{number}") for number in range(WRITERS)]
        for name, clients in (("one_chain", [self.client] * WRITERS), ("a_chain_each", apart)):
            rates[f"writes_per_s_on_{name}"] = rate(clients, _editor())
        one, each = rates.values()
        return rates | {"ratio": round(one / each, 2)}

    def memory(self) -> dict[str, Any]:
        readings = {}
        for quarter in range(1, 5):
            rate([self.client] * 4, self.ask, calls=self.requests // 4)
            readings[f"resident_mb_after_{quarter * self.requests // 4}"] = self._resident_mb()
        return readings

    def _start_import(self) -> str:
        """Other people's conversations, as chat transcripts in JSON Lines."""
        turns = islice(cycle([turn for person in self.people[1:] for turn in person.turns]), 2000)
        messages = [{"role": turn.role, "content": f"{turn.text} ({number})"} for number, turn in enumerate(turns)]
        lines = [json.dumps({"messages": messages[start : start + 40]}) for start in range(0, len(messages), 40)]
        with self.hub.node.client(self.client.key) as http:
            reply = http.post(
                "/v1/imports", data={"user_id": "imported"}, files={"file": ("chats.jsonl", "\n".join(lines))}
            )
        return reply.raise_for_status().json()["job_id"]

    def _has_ended(self, job_id: str) -> bool:
        return self.client.call("GET", f"/v1/jobs/{job_id}")["status"] in ("succeeded", "failed")

    def _resident_mb(self) -> int:
        """Of `serve` and its children, without PostgreSQL. Pages that they share are counted for each."""
        root = self.hub.node.process.pid
        pids = [root, *(pid for pid, command in descendants(root).items() if "postgres" not in command.split()[0])]
        sizes = subprocess.check_output(["ps", "-o", "rss=", "-p", ",".join(map(str, pids))], text=True)
        return sum(map(int, sizes.split())) // 1024


PARTS = ("connections", "audit_lock", "importing", "memory")


def rate(clients: list[Client], call: Callable[[Client], None], calls: int | None = None) -> float:
    """Calls a second with a connection for each client, over a few seconds or a given number of calls."""
    started, numbers = time.perf_counter(), count()

    def keep_calling(client: Client) -> int:
        made = 0
        while next(numbers) < calls if calls else time.perf_counter() < started + SECONDS:
            call(client)
            made += 1
        return made

    with ThreadPoolExecutor(len(clients)) as pool:
        total = sum(pool.map(keep_calling, [client.another() for client in clients]))
    return round(total / (time.perf_counter() - started), 1)


def _editor() -> Callable[[Client], None]:
    """Each connection edits a memory of its own user, so that the chain's head is the only lock they can share."""
    own, numbers = threading.local(), count()

    def edit(client: Client) -> None:
        if not hasattr(own, "path"):
            written = client.call("POST", "/v1/memories", {"user_id": f"writer-{next(numbers)}", "content": "A note"})
            own.path = f"/v1/memories/{written['memory_id']}"
        client.call("PATCH", own.path, {"metadata": {"edit": next(numbers)}})

    return edit


def main() -> None:
    parser = argparse.ArgumentParser(prog="memoryhub bench load", description=__doc__)
    parser.add_argument("--locomo", type=Path, required=True, metavar="FILE", help="the source of texts and questions")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--requests", type=int, default=4000, help="for the readings of memory (%(default)s)")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    figures = {}
    with running_hub() as hub:
        load = Load(hub, read_locomo(options.locomo), options.requests)
        for part in options.only:
            say(f"Measuring {part}")
            figures[part] = getattr(load, part)()
    show(figures, options.json)


if __name__ == "__main__":
    main()
