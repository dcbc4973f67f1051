"""Follows the entity graph from the names in a query to the memories that they lead to."""

import math
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db import connection
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

from memories.models import Memory
from memories.text.entities import ALIAS, keys_in

HOPS = 2
MAX_QUERY_KEYS = 400
MAX_FRONTIER = 16
MAX_MEMORIES_PER_NAME = 50
# How much of a name's weight passes to another in the same memory.
ALIASED, RELATED, BESIDE = 1.0, 0.8, 0.4

# The mentions of each key, and of the keys that staff merged with it, in memories that the reader may recall.
_MENTIONS = """
    SELECT wanted.key, hit.memory_id,
        ARRAY(SELECT key FROM memories_mention WHERE memory_id = hit.memory_id),
        ARRAY(SELECT ARRAY[subject, predicate, object]::text[] FROM memories_relation
              WHERE memory_id = hit.memory_id AND NOT ended)
    FROM (
        SELECT DISTINCT key, entity_id FROM memories_mention
        WHERE audience_id = ANY(%s::uuid[]) AND key = ANY(%s::text[])
    ) AS wanted
    CROSS JOIN LATERAL (
        SELECT mention.memory_id FROM memories_mention AS mention, LATERAL ({recallable}) AS memory
        WHERE mention.entity_id = wanted.entity_id ORDER BY mention.id DESC LIMIT {most}
    ) AS hit
"""


@dataclass(frozen=True)
class _Hit:
    memory_id: UUID
    keys: list[str]
    relations: list[list[str]]


def related_memories(
    query: str,
    audience_ids: Collection[UUID],
    *,
    as_of: datetime | None = None,
) -> dict[UUID, float]:
    """Weigh, from 0 to 1, the memories that name what the query names, and those up to two links further on.

    Only memories of these audiences are found or passed through. A name that many
    memories mention says little about any one of them, so it weighs less.
    """
    memories = Memory.objects.current(as_of).filter(audience__in=audience_ids)
    frontier = dict.fromkeys(keys_in(query, MAX_QUERY_KEYS), 1.0)
    seen: set[str] = set()
    weights: dict[UUID, float] = {}
    for _ in range(HOPS + 1):
        if not frontier:
            break
        seen |= frontier.keys()
        reached: dict[str, float] = defaultdict(float)
        for key, hits in _hits(frontier, audience_ids, memories).items():
            weight = frontier[key] / math.sqrt(max(len(hits) / 3, 1))
            for hit in hits:
                weights[hit.memory_id] = max(weights.get(hit.memory_id, 0), weight)
                for other in set(hit.keys) - seen:
                    reached[other] = max(reached[other], weight * _closeness(hit, key, other))
        strongest = sorted(reached.items(), key=lambda item: (-item[1], item[0]))[:MAX_FRONTIER]
        frontier = {key: weight for key, weight in strongest if weight >= 0.2}
    return weights


def _hits(keys: Collection[str], audience_ids: Collection[UUID], memories: QuerySet[Memory]) -> dict[str, list[_Hit]]:
    one = memories.filter(id=RawSQL("mention.memory_id", ())).values("id")[:1]
    recallable, values = one.query.sql_with_params()
    statement, hits = _MENTIONS.format(recallable=recallable, most=MAX_MEMORIES_PER_NAME), defaultdict(list)
    with connection.cursor() as cursor:
        cursor.execute(statement, [list(audience_ids), list(keys), *values])
        for key, *hit in cursor:
            hits[key].append(_Hit(*hit))
    return hits


def _closeness(hit: _Hit, key: str, other: str) -> float:
    predicates = {predicate for subject, predicate, target in hit.relations if {subject, target} == {key, other}}
    if not predicates:
        return BESIDE
    return ALIASED if ALIAS in predicates else RELATED
