"""A memory's strength, from 0 to 1. It is a formula of time, so nothing has to be rewritten as memories age."""

import math
from datetime import UTC, datetime, timedelta

from memories.models import Memory
from memories.upkeep.policy import UpkeepPolicy

FLOOR_PER_IMPORTANCE = 0.5
HELPFUL_IN_RECALLS = 3
KEPT_WHEN_WRONG = 0.5
KEPT_WHEN_UNHELPFUL = 0.9
LONGEST_WAIT_DAYS = 36_500
FAR_FUTURE = datetime(9000, 1, 1, tzinfo=UTC)
# The fields that strength is worked out from.
WEIGHED = (
    *("pinned", "key", "importance", "memory_type", "recalls", "reinforcements", "helpful", "unhelpful", "wrong"),
    *("updated_at", "reinforced_at", "recalled_at", "event_at", "valid_from"),
)


def is_exempt(memory: Memory) -> bool:
    """A pinned memory is never put away, nor is a keyed one or a passage: its writer expects to get it back."""
    return memory.pinned or bool(memory.key or memory.document_id)


def strength(memory: Memory, policy: UpkeepPolicy, now: datetime) -> float:
    if memory.pinned:
        return 1.0
    days = max((now - _last_used(memory)) / timedelta(days=1), 0)
    floor = _floor(memory)
    return _trust(memory) * (floor + (1 - floor) * 0.5 ** (days / _half_life(memory, policy)))


def falls_below(memory: Memory, policy: UpkeepPolicy, level: float) -> datetime | None:
    """When the memory's strength will drop under `level` if it is never used again; None if it never will."""
    floor, trust = _floor(memory), _trust(memory)
    if is_exempt(memory) or trust * floor >= level:
        return None
    if trust <= level:
        return _last_used(memory)
    halvings = math.log2((1 - floor) / (level / trust - floor))
    return _last_used(memory) + timedelta(days=min(halvings * _half_life(memory, policy), LONGEST_WAIT_DAYS), seconds=1)


def _last_used(memory: Memory) -> datetime:
    """A plan for next year does not start to fade until it has happened."""
    times = (memory.updated_at, memory.reinforced_at, memory.recalled_at, memory.event_at, memory.valid_from)
    return min(max(time for time in times if time), FAR_FUTURE)


def _floor(memory: Memory) -> float:
    return memory.importance * FLOOR_PER_IMPORTANCE


def _half_life(memory: Memory, policy: UpkeepPolicy) -> float:
    """Each doubling of a memory's uses adds its type's half-life once more."""
    uses = memory.recalls + memory.reinforcements + HELPFUL_IN_RECALLS * memory.helpful
    return policy.half_life(memory.memory_type) * (1 + math.log2(1 + uses))


def _trust(memory: Memory) -> float:
    doubts = max(memory.unhelpful - memory.helpful, 0)
    return KEPT_WHEN_WRONG ** min(memory.wrong, 20) * KEPT_WHEN_UNHELPFUL ** min(doubts, 100)
