"""Finds the pairs of memories that may be near-duplicates, through the rarest words of each changed one."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from memories.models import WRITABLE_FIELDS, Memory
from tenants.sql import run_sql

_CANDIDATES = """
    SELECT seed.memory_id, twin.memory_id, (
        SELECT max(-(mine.vector <#> theirs.vector)) FROM memories_chunk mine, memories_chunk theirs
        WHERE mine.entry_id = seed.id AND theirs.entry_id = twin.id AND mine.model = theirs.model
    )
    FROM memories_entry seed, LATERAL (
        SELECT sharer.id, sharer.memory_id FROM (
            SELECT own.term, spread.count
            FROM (SELECT term FROM memories_posting WHERE entry_id = seed.id ORDER BY term LIMIT 48) own, LATERAL (
                SELECT count(*) FROM (
                    SELECT FROM memories_posting WHERE term = own.term AND audience_id = seed.audience_id LIMIT 200
                ) few
            ) spread
            WHERE spread.count > 1 ORDER BY spread.count, own.term LIMIT 6
        ) rare, LATERAL (
            SELECT other.id, other.memory_id FROM memories_posting posted, LATERAL (
                SELECT * FROM memories_entry WHERE id = posted.entry_id LIMIT 1
            ) other
            WHERE posted.term = rare.term AND posted.audience_id = seed.audience_id AND other.id <> seed.id
                AND other.memory_id IS NOT NULL AND other.owner_id = seed.owner_id AND other.current_until > %(now)s
            LIMIT 100
        ) sharer
        GROUP BY sharer.id, sharer.memory_id ORDER BY sum(1.0 / rare.count) DESC, sharer.id LIMIT 10
    ) twin
    WHERE seed.memory_id = ANY(%(ids)s)
"""
# A merge can combine or do without these. Two memories that differ in any other field answer different recalls.
_MAY_DIFFER = {"summary", "entities", "metadata", "importance", "confidence", "pinned", "event_at", "valid_from"}
_SAME = {*WRITABLE_FIELDS, "owner_id", "audience_id", "agent_id", "speaker"} - _MAY_DIFFER
_DATED_TYPES = ("event", "task")


@dataclass(frozen=True)
class Pair:
    first: Memory
    second: Memory
    cosine: float
    """0 unless one embedder has embedded both."""


def candidate_pairs(memories: Sequence[Memory], now: datetime) -> list[Pair]:
    rows = run_sql(_CANDIDATES, {"ids": [memory.id for memory in memories], "now": now}) if memories else []
    loaded = {memory.id: memory for memory in memories}
    loaded |= Memory.objects.in_bulk({twin for _, twin, _ in rows} - loaded.keys())
    cosines = {tuple(sorted(ids)): cosine or 0 for *ids, cosine in rows if ids[1] in loaded}
    pairs = (Pair(loaded[first], loaded[second], cosine) for (first, second), cosine in cosines.items())
    return [pair for pair in pairs if _comparable(pair.first, pair.second)]


def _comparable(first: Memory, second: Memory) -> bool:
    if first.document_id or second.document_id or any(getattr(first, name) != getattr(second, name) for name in _SAME):
        return False
    # "Went for a run", said on two days, is two runs.
    is_dated = first.memory_type in _DATED_TYPES or (first.event_at and second.event_at)
    return not is_dated or (first.event_at or first.valid_from).date() == (second.event_at or second.valid_from).date()
