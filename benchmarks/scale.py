"""Recall latency as a user, a shared pool, the tenant or the installation grows, against a user with 600 items."""

import argparse
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from typing import Any
from unittest import mock

from benchmarks.harness.client import Client
from benchmarks.harness.hub import Hub, running_hub
from benchmarks.harness.report import percentile, say, show, timed
from benchmarks.sets.public import read_locomo

BASE = 600
QUESTIONS, COMPARED, TURN = 100, 30, 10
USER = "measured"

Cases = dict[str, tuple[str, str]]
"""The tenant and the user to ask as, by the name of the case."""


def grow_user(hub: Hub, filler: Any) -> Cases:
    """One user with 10 and with 100 times as many messages."""
    with hub.inside("large"):
        for times in (10, 100):
            filler.add_messages(f"times-{times}", times * BASE)
    return {f"user_with_{times * BASE}": ("large", f"times-{times}") for times in (10, 100)}


def grow_shared(hub: Hub, filler: Any) -> Cases:
    """The same small user beside a pool of global memories."""
    with hub.inside("shared"):
        filler.add_messages(USER, BASE)
        filler.add_global_memories(100 * BASE)
    return {f"shared_pool_of_{100 * BASE}": ("shared", USER)}


def grow_users(hub: Hub, filler: Any) -> Cases:
    """The same small user among 100 others."""
    with hub.inside("crowded"):
        for name in [*(f"other-{number}" for number in range(100)), USER]:
            filler.add_messages(name, BASE)
    return {"among_100_users": ("crowded", USER)}


def grow_tenants(hub: Hub, filler: Any) -> Cases:
    """100 more tenants, each of which has been asked something."""
    for number in range(100):
        with hub.inside(f"other-{number}"):
            filler.add_messages(USER, 20)
        hub.client(f"other-{number}").recall(USER, "anything new?")
    return {"with_100_more_tenants": ("base", USER)}


GROWTH = {"user": grow_user, "shared": grow_shared, "users": grow_users, "tenants": grow_tenants}


def main() -> None:
    parser = argparse.ArgumentParser(prog="memoryhub bench scale", description=__doc__)
    parser.add_argument("what", choices=GROWTH, help="what grows")
    parser.add_argument("--locomo", type=Path, required=True, metavar="FILE", help="the source of texts and questions")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the loaded data here, for the next run")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    people = read_locomo(options.locomo)[:3]
    questions = list(dict.fromkeys(each.text for person in people for each in person.questions))
    questions = questions[:: max(len(questions) // QUESTIONS, 1)][:QUESTIONS]
    with running_hub(options.keep) as hub:
        from benchmarks.harness.bulk import Filler

        say("Loading")
        filler, base = Filler(people), {"base": ("base", USER)}
        with hub.inside("base"):
            filler.add_messages(USER, BASE)
        # More tenants change the base case itself, so it is measured first. The others are measured turn about.
        before = measure(hub, base, questions) if options.what == "tenants" else {}
        cases = GROWTH[options.what](hub, filler)
        figures = before | measure(hub, cases if before else base | cases, questions)
        for name, case in cases.items():
            figures[name]["p50_to_base"] = round(figures[name]["p50_ms"] / figures["base"]["p50_ms"], 2)
            if options.what in ("user", "shared"):
                figures[name]["share_of_exact_top_10"] = agreement(hub, *case, questions[:COMPARED])
    show(figures, options.json)


def measure(hub: Hub, cases: Cases, questions: list[str]) -> dict[str, dict[str, Any]]:
    settle(hub, {tenant for tenant, _ in cases.values()})
    say("Asking")
    clients = {name: hub.client(tenant) for name, (tenant, _) in cases.items()}
    spent: dict[str, list[float]] = defaultdict(list)
    stages: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for name, client in clients.items():
        warm_up(client, cases[name][1])
    for start in range(0, len(questions), TURN):
        for name, client in clients.items():
            for question in questions[start : start + TURN]:
                spent[name].append(timed(client.recall, cases[name][1], question))
                for stage, milliseconds in client.stages.items():
                    stages[name][stage].append(milliseconds)
    return {
        name: {
            "p50_ms": percentile(spent[name]),
            "p95_ms": percentile(spent[name], 95),
            "stages_p50_ms": {stage: percentile(values) for stage, values in stages[name].items()},
        }
        for name in cases
    }


def warm_up(client: Client, user: str) -> None:
    for number in range(5):
        client.recall(user, f"What happened in week {number}?")


def settle(hub: Hub, tenants: set[str]) -> None:
    """Do now what autovacuum would do within a minute or two, in the middle of the measuring."""
    from tenants.sql import run_sql

    for tenant in tenants:
        with hub.inside(tenant):
            tables = ("entry", "chunk", "posting", "message", "memory")
            run_sql(f"VACUUM (ANALYZE) {', '.join(f'memories_{table}' for table in tables)}")


def agreement(hub: Hub, tenant: str, user: str, questions: list[str]) -> float:
    """How much of the top ten that reading every vector would give is in the top ten that the server gives."""
    from memories.recall import RecallQuery, meaning, recall
    from memories.store.access import SYSTEM

    client, shares = hub.client(tenant), []
    with hub.inside(tenant), mock.patch.object(meaning, "EXACT_NUMBERS", 10**12):
        for question in questions:
            exact = {str(item.id) for item in recall(SYSTEM, RecallQuery(question, user, top_k=10, log=False)).items}
            given = {item.get("memory_id") or item["message_id"] for item in client.recall(user, question)}
            shares.append(len(exact & given) / len(exact))
    return round(fmean(shares), 3)


if __name__ == "__main__":
    main()
