"""Recall latency and ingest rate over HTTP, beside mem0's in process, on the same data, embedder and PostgreSQL."""

import argparse
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from benchmarks.harness.client import Client
from benchmarks.harness.hub import running_hub
from benchmarks.harness.peer import Mem0, require_mem0
from benchmarks.harness.report import percentile, say, show, timed
from benchmarks.sets import Person
from benchmarks.sets.public import read_histories, read_locomo

# The systems take turns, this many questions at a time, so that a busy spell on the machine falls on all of them.
TURN = 20
WARM_UP = 10


def main() -> None:
    parser = argparse.ArgumentParser(prog="memoryhub bench speed", description=__doc__)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--lifebench", type=Path, metavar="FILE", help="JSON Lines: `messages` and `questions`")
    source.add_argument("--locomo", type=Path, metavar="FILE", help="locomo10.json, or a part of it")
    parser.add_argument("--conversations", type=int, default=5, help="how many of the file's to load (5)")
    parser.add_argument("--alone", action="store_true", help="leave mem0 out")
    parser.add_argument("--no-spacy", action="store_true", help="run mem0 without spaCy: sooner, and less well")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    people = read_locomo(options.locomo) if options.locomo else read_histories(options.lifebench, "lifebench")
    people = people[: options.conversations]
    if not options.alone:
        require_mem0()
    with running_hub() as hub, ExitStack() as stack:
        client = hub.client("speed")
        figures: dict[str, Any] = {"memoryhub": {"ingest_per_s": ingest_hub(client, people)}}
        peer = None if options.alone else Mem0(hub.installation.folder, "speed", spacy=not options.no_spacy)
        if peer:
            stack.callback(peer.close)
            figures["mem0"] = {"set_up": peer.description, "ingest_per_s": ingest_mem0(peer, people)}
        spent, stages = ask_all(client, peer, people)
    for system, values in figures.items():
        values |= {"recall_p50_ms": percentile(spent[system]), "recall_p95_ms": percentile(spent[system], 95)}
    figures["memoryhub"]["context_p50_ms"] = percentile(spent["context"])
    figures["memoryhub"]["stages_p50_ms"] = {stage: percentile(values) for stage, values in stages.items()}
    figures["query_embedding_p50_ms"] = percentile(spent["embedding"])
    figures |= {"ratios": ratios(figures), "messages": sum(len(person.turns) for person in people)}
    show(figures | {"questions": len(spent["memoryhub"])}, options.json)


def ingest_hub(client: Client, people: list[Person]) -> float:
    """Messages a second, from the first request until every job has embedded and extracted them."""
    say("Sending messages to memoryhub")
    started = time.perf_counter()
    client.wait_for([job for person in people for job in client.send_turns(person.name, person.turns)[1]])
    return round(sum(len(person.turns) for person in people) / (time.perf_counter() - started), 1)


def ingest_mem0(peer: Mem0, people: list[Person]) -> float:
    say("Adding messages to mem0")
    spent = [timed(peer.add, person.name, turn) for person in people for turn in person.turns]
    return round(1000 * len(spent) / sum(spent), 1)


def ask_all(client: Client, peer: Mem0 | None, people: list[Person]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Each call's milliseconds by who was asked, and the server's own by stage. No system gets a question twice."""
    from memories.providers.embedder import get_embedder

    say("Asking")
    embedder, sessions = get_embedder(wait=True), {person.name: person.turns[-1].session for person in people}
    spent, stages = defaultdict(list), defaultdict(list)

    def context(user: str, query: str) -> None:
        body = {"user_id": user, "session_id": sessions[user], "query": query, "max_tokens": 2000}
        client.call("POST", "/v1/context", body)

    asked = {"memoryhub": client.recall, "context": context}
    asked |= {"embedding": lambda _, query: embedder.embed([query], query=True)}
    asked |= {"mem0": peer.search} if peer else {}
    questions = list(dict.fromkeys((person.name, each.text) for person in people for each in person.questions))
    for start in range(0, len(questions), TURN):
        for name, ask in asked.items():
            for question in questions[start : start + TURN]:
                spent[name].append(timed(ask, *question))
                for stage, milliseconds in client.stages.items() if name == "memoryhub" else ():
                    stages[stage].append(milliseconds)
    return {name: values[min(WARM_UP, len(values) // 2) :] for name, values in spent.items()}, stages


def ratios(figures: dict[str, Any]) -> dict[str, float]:
    ours = figures["memoryhub"]
    found = {"context_to_recall": ours["context_p50_ms"] / ours["recall_p50_ms"]}
    if "mem0" in figures:
        shared = ("recall_p50_ms", "recall_p95_ms", "ingest_per_s")
        found |= {f"{name.removesuffix('_ms')}_to_mem0": ours[name] / figures["mem0"][name] for name in shared}
    return {name: round(value, 2) for name, value in found.items()}


if __name__ == "__main__":
    main()
