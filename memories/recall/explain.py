"""Says why memories that match a query never entered its pool."""

from datetime import datetime

from django.db.models.expressions import RawSQL

from memories.models import Memory
from memories.recall.pool import Pool
from memories.recall.query import LeftOut, Reason, RecallQuery
from memories.recall.reach import Reach, visible_memories
from memories.recall.search import score_memories
from memories.store.access import Caller
from memories.store.traits import Flag
from tenants.sql import id_array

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
        LeftOut("memory", memory_id, "", score, Reason(memory.why_not_current(now, query.as_of) or Reason.FILTERED))
        for memory_id, score in scores.items()
        if (memory := memories.get(memory_id))
    ]
