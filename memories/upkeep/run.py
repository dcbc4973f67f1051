"""One tenant's upkeep, a slice at a time, one owner's due memories at a time."""

import time
from collections.abc import Sequence
from datetime import datetime

from django.db import transaction

from memories.models import Memory, Origin, Status, Subject
from memories.models.upkeep import Step
from memories.store.access import SYSTEM, lock_memories
from memories.upkeep.distilling import distil
from memories.upkeep.forgetting import expire, fade, hold_cap
from memories.upkeep.merging import merge, release
from memories.upkeep.policy import UpkeepPolicy
from memories.upkeep.rebuilding import orphaned_steps, rebuild, remake
from memories.upkeep.recalls import count_recalls, uncounted
from memories.upkeep.reflecting import reflect
from memories.upkeep.round import Round
from memories.upkeep.schedule import due_memories, follow_policy, policy_is_new, schedule

BATCH = 100
COUNTS = ("examined", "expired", "faded", "capped", "merged", "distilled", "summaries", "reflections", "rebuilt")


def has_work(cutoff: datetime) -> bool:
    waiting = (due_memories(cutoff), uncounted(), orphaned_steps())
    return any(rows.exists() for rows in waiting) or policy_is_new(UpkeepPolicy.current())


def run_slice(round_: Round, cutoff: datetime, seconds: float) -> bool:
    """Work on what was due at `cutoff` for about this long. True when none of it is left."""
    deadline = time.monotonic() + seconds
    follow_policy(round_.policy, cutoff)
    while _next_piece(round_, cutoff):
        if time.monotonic() > deadline:
            return False
    return True


def _next_piece(round_: Round, cutoff: datetime) -> bool:
    # Recalls come first: a memory that has been in use must not fade for want of counting.
    if count_recalls() >= BATCH:
        return True
    if step := orphaned_steps().first():
        remake(round_, step)
        return True
    first = due_memories(cutoff).select_related("owner").order_by("upkeep_at").first()
    if first is None:
        return False
    due = list(due_memories(cutoff).filter(owner=first.owner).order_by("upkeep_at")[: BATCH + 1])
    _tend(round_, first.owner, due[:BATCH], is_last=len(due) <= BATCH)
    return True


def _tend(round_: Round, owner: Subject, due: Sequence[Memory], *, is_last: bool) -> None:
    round_.counts["examined"] += len(due)
    _follow_people(round_, due)
    expire(round_, due)
    combining = ((round_.policy.merge, merge), (round_.policy.reflect, reflect), (round_.policy.distil, distil))
    steps = [step for is_on, step in combining if is_on and not owner.paused]
    active, changes = None, None
    for step in (*steps, fade):
        if active is None or round_.counts.total() != changes:
            active = list(Memory.objects.filter(id__in=[each.id for each in due], owner=owner, status=Status.ACTIVE))
            changes = round_.counts.total()
        if active:
            step(round_, active)
    if is_last:
        hold_cap(round_, owner)
    with transaction.atomic():
        was_due = {memory.id: memory.upkeep_at for memory in due}
        # One that was written meanwhile is due afresh.
        locked = lock_memories(SYSTEM, list(was_due))
        schedule([memory for memory in locked if memory.upkeep_at == was_due[memory.id]], round_.policy, round_.now)


def _follow_people(round_: Round, due: Sequence[Memory]) -> None:
    """Respect what was done by hand: a duplicate that was restored, and a summary that was deleted."""
    if changed := [memory for memory in due if memory.version > 1]:
        release(changed)
    derived = [memory for memory in due if memory.origin == Origin.DERIVED]
    if deleted := [memory for memory in derived if memory.status == Status.DELETED]:
        Step.objects.filter(result__in=deleted).update(sources=0)
    for memory in derived:
        if memory.stale and memory.status == Status.ACTIVE:
            rebuild(round_, memory.id)
