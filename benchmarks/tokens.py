"""The calls and prompt tokens that everyday chats cost with a chat model, when turns come slowly and quickly.

The model is a stand-in, which keeps each turn that the data marks as worth keeping, so that later prompts have memories
to show. Tokens are memoryhub's own estimate, of all that a provider charges for reading: the messages and the schema.
"""

import argparse
import json
import lzma
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import groupby, islice
from pathlib import Path
from typing import Any

from benchmarks.harness.client import Client
from benchmarks.harness.hub import running_hub
from benchmarks.harness.model import standing_in
from benchmarks.harness.report import show
from memories.text.token_count import count_tokens

PEOPLE, SESSIONS = 3, 3
# Seconds from one turn to the next: more than a job waits for, and less.
PACES = {"slow turns": 7, "quick turns": 2}

Session = list[dict[str, Any]]


def main() -> None:
    parser = argparse.ArgumentParser(prog="memoryhub bench tokens", description=__doc__)
    parser.add_argument("memora", type=Path, help="Memora's monthly sessions, one JSON value a line, packed with xz")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    people, counts, figures = _people(options.memora), Counter[str](), {}
    turns = [turn for sessions in people for session in sessions for turn in session]
    kept = {turn["message"].strip() for turn in turns if turn["share_memory"] and turn["speaker"] == "user_agent"}
    with standing_in(partial(_answer, kept, counts)) as model, running_hub(**model) as hub:
        for number, (pace, seconds) in enumerate(PACES.items()):
            client = hub.client(f"pace-{number}")
            with ThreadPoolExecutor(PEOPLE) as pool:
                list(pool.map(partial(_talk, client, seconds), range(PEOPLE), people))
            figures[pace] = {"messages": len(turns), **counts}
            counts.clear()
    show(figures, options.json)


def _people(path: Path) -> list[list[Session]]:
    """The last in alphabetical order, on whom the judges were not trained."""
    with lzma.open(path) as lines:
        by_person = groupby(map(json.loads, lines), lambda session: session["persona"])
        people = {name: [one["conversation"] for one in islice(own, SESSIONS)] for name, own in by_person}
    return [people[name] for name in sorted(people)[-PEOPLE:]]


def _talk(client: Client, seconds: float, person: int, sessions: list[Session]) -> None:
    """A call for each turn, with the user's message and the answer to it, as an agent sends them."""
    client, jobs = client.another(), []
    for number, session in enumerate(sessions):
        exchanges: list[list[dict[str, str]]] = [[]]
        for turn in (turn for turn in session if turn["message"].strip()):
            role = "user" if turn["speaker"] == "user_agent" else "assistant"
            exchanges += [[]] * (role == "user")
            exchanges[-1].append({"role": role, "content": turn["message"]})
        for messages in filter(None, exchanges):
            body = {"user_id": f"person-{person}", "messages": messages}
            jobs.append(client.call("POST", f"/v1/sessions/day-{number}/messages", body)["job_id"])
            time.sleep(seconds)
    client.wait_for(jobs)


def _answer(kept: set[str], counts: Counter[str], body: dict[str, Any]) -> dict[str, Any]:
    system, user = (message["content"] for message in body["messages"])
    fixed = count_tokens(system + json.dumps(body["response_format"]["json_schema"], separators=(",", ":")))
    counts.update({"calls": 1, "tokens": fixed + count_tokens(user), "of them, the same in each call": fixed})
    if body["response_format"]["json_schema"]["name"] != "Extraction":
        return {}
    said = [one for one in json.loads(user)["messages"] if one["text"].strip() in kept]
    return {"memories": [{"message": one["id"], "quote": one["text"], "content": one["text"]} for one in said]}


if __name__ == "__main__":
    main()
