"""Lives a generated year in one tenant, under an injected clock, and measures what can be recalled at its end."""

import statistics
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import UUID

import time_machine
from django.db import connection
from django.db.models import Q
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from benchmarks.year.life import Day, Life
from memories.models import Memory, Status
from memories.recall import RecallQuery, flush_recalls, recall
from memories.store import subjects
from memories.store.access import SYSTEM
from memories.store.create import create_memories, create_memory
from memories.store.drafts import Draft, prepare
from memories.store.succession import supersede_memory
from memories.upkeep.round import Round
from memories.upkeep.run import run_slice
from tenants.jobs.slices import claim
from tenants.jobs.slices import run_slice as run_job

START = datetime(2025, 1, 1, 9, tzinfo=UTC)
USER = "busy"
TOP_K = 5
Claims = dict[str, dict[UUID, str]]
"""For each fact's question, the memories that answer it and what each says."""


def live(life: Life, *, with_upkeep: bool) -> dict[str, Any]:
    claims: Claims = defaultdict(dict)
    done = Counter[str]()
    with time_machine.travel(START, tick=True) as clock:
        for number, day in enumerate(life.days):
            _spend(day, f"day-{number}", claims)
            clock.shift(timedelta(days=1))
            if with_upkeep:
                done += tend()
        active = Memory.objects.filter(status=Status.ACTIVE).count()
        figures = {"written": sum(len(day.writes) for day in life.days), "active": active}
        return figures | _recalled(life, claims) | dict(sorted(done.items()))


def tend() -> Counter[str]:
    flush_recalls()
    turn = Round()
    run_slice(turn, timezone.now(), float("inf"))
    while job := claim(Q()):
        run_job(job)
    return turn.counts


def _spend(day: Day, session_id: str, claims: Claims) -> None:
    """On a correction the agent supersedes the active memories that say otherwise. It can't see archived ones."""
    for write in day.writes:
        fields = {"memory_type": write.memory_type, "importance": write.importance, "session_id": session_id}
        memory = create_memory(SYSTEM, Draft(subjects.user(USER), write.content, **fields)).memory
        if write.claim:
            question, answer = write.claim
            claims[question][memory.id] = answer
            wrong = [memory_id for memory_id, said in claims[question].items() if said != answer]
            for old in Memory.objects.filter(id__in=wrong, status=Status.ACTIVE):
                supersede_memory(SYSTEM, old.id, memory.id)
    for question in day.questions:
        recall(SYSTEM, RecallQuery(question, user_id=USER, top_k=TOP_K))


def _recalled(life: Life, claims: Claims) -> dict[str, Any]:
    took = []

    def ask(question: str, top_k: int = TOP_K) -> list[Any]:
        started = time.perf_counter()
        items = recall(SYSTEM, RecallQuery(question, user_id=USER, top_k=top_k, log=False)).items
        took.append(time.perf_counter() - started)
        return items

    facts = [any(claims[asked].get(item.id) == true for item in ask(asked)) for asked, true in life.true.items()]
    events = [any(said in item.content for item in ask(asked)) for asked, said in life.happened.items()]
    latency = statistics.median(took) * 1000
    return {
        "true_facts_in_top_5": round(statistics.mean(facts), 3),
        "events_in_top_5": round(statistics.mean(events), 3),
        "superseded_given_as_current": _comebacks(life, claims, ask),
        "recall_p50_ms": round(latency, 1),
    }


def _comebacks(life: Life, claims: Claims, ask: Callable[[str, int], list[Any]]) -> int:
    """Counts a superseded statement that is returned itself, or quoted in anything that is."""
    count = 0
    for question, true in life.true.items():
        wrong = [memory_id for memory_id, said in claims[question].items() if said != true]
        outdated = list(Memory.objects.filter(id__in=wrong).values_list("content", flat=True))
        count += sum(any(said in item.content for said in outdated) for item in ask(question, 100))
    return count


def cost_of_changes(stored: int, changed: int) -> dict[str, Any]:
    """The work of one run after `changed` writes, when the user has `stored` memories that need nothing."""
    _fill(range(Memory.objects.count(), stored))
    tend()
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")
    _fill(range(stored, stored + changed))
    started = time.perf_counter()
    with CaptureQueriesContext(connection) as queries:
        examined = tend()["examined"]
    return {"examined": examined, "queries": len(queries), "ms": round((time.perf_counter() - started) * 1000)}


def _fill(numbers: range) -> None:
    drafts = [Draft(subjects.user(USER), f"Crate {number} is on shelf {number % 97} of the loft") for number in numbers]
    for start in range(0, len(drafts), 500):
        create_memories(SYSTEM, prepare(drafts[start : start + 500]))
