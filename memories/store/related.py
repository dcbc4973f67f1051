"""Follows the entity graph from the names in a query to the memories that they lead to."""

import math
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.utils import timezone

from memories.models import Memory
from memories.models.entity import Mention, Relation
from memories.store.sql import id_array, run_sql
from memories.text.entities import ALIAS, keys_in

HOPS = 2
MAX_QUERY_KEYS = 400
MAX_FRONTIER = 16
MAX_MEMORIES_PER_NAME = 50
# How much of a name's weight passes to another in the same memory.
ALIASED, RELATED, BESIDE = 1.0, 0.8, 0.4

# The mentions of each key, and of the keys that staff merged with it, in memories that the reader may recall.
_MENTIONS = f"""
    SELECT wanted.key, hit.memory_id,
        ARRAY(SELECT key FROM {Mention._meta.db_table} WHERE memory_id = hit.memory_id),
        ARRAY(SELECT ARRAY[subject, predicate, object]::text[] FROM {Relation._meta.db_table}
              WHERE memory_id = hit.memory_id AND NOT ended)
    FROM (
        SELECT DISTINCT key, entity_id FROM {Mention._meta.db_table}
        WHERE audience_id = ANY(%(audiences)s::uuid[]) AND key = ANY(%(keys)s::text[])
    ) AS wanted
    CROSS JOIN LATERAL (
        SELECT mention.memory_id FROM {Mention._meta.db_table} AS mention,
            LATERAL (SELECT * FROM {Memory._meta.db_table} WHERE id = mention.memory_id LIMIT 1) AS memory
        WHERE mention.entity_id = wanted.entity_id AND memory.audience_id = ANY(%(audiences)s::uuid[])
            AND NOT memory.stale
            AND (memory.status = 'active' OR %(past)s AND memory.status = 'superseded')
            AND (NOT %(past)s OR memory.valid_from <= %(at)s)
            AND (memory.valid_to IS NULL OR memory.valid_to > %(at)s)
            AND (memory.expires_at IS NULL OR memory.expires_at > %(now)s)
            AND (%(among)s::uuid[] IS NULL OR memory.id = ANY(%(among)s::uuid[]))
        ORDER BY mention.id DESC LIMIT {MAX_MEMORIES_PER_NAME}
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
    among: Collection[UUID] | None = None,
) -> dict[UUID, float]:
    """Weigh, from 0 to 1, the memories that name what the query names, and those up to two links further on.

    Only memories of these audiences are found or passed through; `among` narrows them further. A name that many
    memories mention says little about any one of them, so it weighs less.
    """
    now = timezone.now()
    scope: dict[str, Any] = {"now": now, "at": as_of or now, "past": as_of is not None}
    scope |= {"audiences": id_array(audience_ids), "among": None if among is None else id_array(among)}
    frontier = dict.fromkeys(keys_in(query, MAX_QUERY_KEYS), 1.0)
    seen: set[str] = set()
    weights: dict[UUID, float] = {}
    for _ in range(HOPS + 1):
        if not frontier:
            break
        seen |= frontier.keys()
        reached: dict[str, float] = defaultdict(float)
        for key, hits in _hits(frontier, scope).items():
            weight = frontier[key] / math.sqrt(max(len(hits) / 3, 1))
            for hit in hits:
                weights[hit.memory_id] = max(weights.get(hit.memory_id, 0), weight)
                for other in set(hit.keys) - seen:
                    reached[other] = max(reached[other], weight * _closeness(hit, key, other))
        strongest = sorted(reached.items(), key=lambda item: (-item[1], item[0]))[:MAX_FRONTIER]
        frontier = {key: weight for key, weight in strongest if weight >= 0.2}
    return weights


def _hits(keys: Collection[str], scope: dict[str, Any]) -> dict[str, list[_Hit]]:
    hits = defaultdict(list)
    for key, *hit in run_sql(_MENTIONS, scope | {"keys": list(keys)}, prepare=True):
        hits[key].append(_Hit(*hit))
    return hits


def _closeness(hit: _Hit, key: str, other: str) -> float:
    predicates = {predicate for subject, predicate, target in hit.relations if {subject, target} == {key, other}}
    if not predicates:
        return BESIDE
    return ALIASED if ALIAS in predicates else RELATED
