"""Counting, and reading back what became of a user's messages."""

from collections import defaultdict
from typing import Any
from urllib.parse import urlencode

from benchmarks.harness.client import Client
from benchmarks.sets import Turn

Memory = dict[str, Any]


class Tally:
    def __init__(self) -> None:
        self._counts: dict[str, list[bool]] = defaultdict(list)
        self.misses: list[str] = []

    def count(self, name: str, happened: object, *, wanted: bool, about: str = "") -> None:
        self._counts[name].append(bool(happened))
        if bool(happened) != wanted:
            self.misses.append(f"{name}: {about}")

    def shares(self) -> dict[str, str]:
        counts = sorted(self._counts.items())
        return {name: f"{sum(own)} of {len(own)} ({sum(own) / len(own):.0%})" for name, own in counts}


def learn(client: Client, user: str, turns: list[Turn]) -> dict[str, list[Memory]]:
    """Send the turns through ingest. Gives, by each turn's label, the memories that rest on it."""
    labels, jobs = client.send_turns(user, turns)
    client.wait_for(jobs)
    found = defaultdict(list)
    for status in ("active", "superseded"):
        query: dict[str, Any] = {"user_id": user, "status": status, "limit": 100}
        while query.get("cursor", True):
            page = client.call("GET", f"/v1/memories?{urlencode(query)}")
            query["cursor"] = page["next_cursor"]
            for memory in (one for one in page["items"] if one["memory_type"] != "summary"):
                for message_id in memory["source_message_ids"]:
                    found[labels[message_id][0]].append(memory)
    return found


def holds(text: str, value: str) -> bool:
    return value.casefold() in text.casefold()


def naming(memories: list[Memory], value: str) -> list[Memory]:
    return [memory for memory in memories if holds(memory["content"], value)]


def are_retired(memories: list[Memory]) -> bool:
    return bool(memories) and all(memory["status"] == "superseded" for memory in memories)
