"""Searches any set of a tenant's memories, across owners and in any state, for staff and people who browse them."""

from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from memories.models import Memory
from memories.models.index import Entry
from memories.recall.hops import best_rows
from memories.recall.pool import load_pool
from memories.recall.query import RecallQuery
from memories.recall.question import read_question
from memories.recall.ranking import begin_embedding, rank
from memories.recall.reach import Reach, entry_ids
from memories.recall.scores import RELEVANT, find_evidence
from memories.recall.stopwatch import Stopwatch
from memories.store.sql import id_array
from memories.store.traits import hash64

# The newest this many are searched by meaning. Keywords reach all, up to a tenth as many of the newest for each term.
NEWEST = 30_000


def search_memories(memories: QuerySet[Memory], text: str, limit: int = 200) -> list[UUID]:
    """The ids of those of `memories` that match the text, best first. The caller has decided who may see them."""
    return list(score_memories(memories, text, limit))


def score_memories(memories: QuerySet[Memory], text: str, limit: int) -> dict[UUID, float]:
    if not text.strip():
        return {}
    query, now = RecallQuery(text, top_k=limit), timezone.localtime()
    embedding = begin_embedding(query)
    reach = Reach(None, None, narrowing=_condition(entry_ids(memories), list(read_question(text, "", now).terms)))
    pool = load_pool(reach, embedding.embedder.model_id if embedding else None)
    if pool is None:
        return {}
    ranking = rank(query, reach, pool, embedding, now, Stopwatch())
    rows = best_rows(ranking.total, limit)
    evidence = find_evidence(ranking, rows)
    kept = (evidence >= RELEVANT) | (ranking.match.coverage[rows] >= 0.5)
    found = dict(zip(pool.ids[rows[kept]].tolist(), evidence[kept].tolist(), strict=True))
    memory_ids = dict(Entry.objects.filter(id__in=found).values_list("id", "memory_id"))
    return {memory_ids[entry_id]: round(score, 4) for entry_id, score in found.items() if entry_id in memory_ids}


def _condition(allowed: str, asked: list[str]) -> str:
    return f"""id IN (
        (SELECT id FROM memories_entry WHERE id IN ({allowed}) ORDER BY id DESC LIMIT {NEWEST})
        UNION ALL
        SELECT entry_id FROM (
            SELECT entry_id, row_number() OVER (PARTITION BY term ORDER BY entry_id DESC) FROM memories_posting
            WHERE term = ANY('{id_array(map(hash64, asked))}'::bigint[]) AND entry_id IN ({allowed})
        ) posted WHERE row_number <= {NEWEST // 10}
    )"""
