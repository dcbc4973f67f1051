"""Says why memories that match a query never entered its pool."""

from datetime import datetime

from django.db.models.expressions import RawSQL

from memories.models import Memory, Status
from memories.recall.pool import Pool
from memories.recall.query import LeftOut, Reason, RecallQuery
from memories.recall.reach import Reach, visible_memories
from memories.recall.search import score_memories
from memories.store.access import Caller
from memories.store.sql import id_array
from memories.store.traits import Flag

SHOWN = 10


def explain_absences(
    caller: Caller, query: RecallQuery, reach: Reach, pool: Pool | None, now: datetime
) -> list[LeftOut]:
    """Only the subject's own memories are named, and their text is not given."""
    if reach.subject_id is None or reach.audiences is None or "memories" not in query.include:
        return []
    own = visible_memories(caller, reach.audiences).filter(owner=reach.subject_id)
    pooled = RawSQL("SELECT unnest(%s::bigint[])", [id_array(pool.ids[pool.has(Flag.MEMORY)].tolist() if pool else ())])
    scores = score_memories(own.exclude(entry__id__in=pooled), query.query, SHOWN)
    memories = Memory.objects.defer("content").in_bulk(list(scores))
    return [
        LeftOut("memory", memory_id, "", score, _reason(memories[memory_id], query.as_of, now))
        for memory_id, score in scores.items()
        if memory_id in memories
    ]


def _reason(memory: Memory, as_of: datetime | None, now: datetime) -> Reason:
    if memory.status != Status.ACTIVE and not (as_of and memory.status == Status.SUPERSEDED):
        return Reason(memory.status)
    if memory.expires_at and memory.expires_at <= now:
        return Reason.EXPIRED
    if memory.stale:
        return Reason.STALE
    if (as_of and memory.valid_from > as_of) or (memory.valid_to and memory.valid_to <= (as_of or now)):
        return Reason.NOT_VALID_THEN
    return Reason.FILTERED
