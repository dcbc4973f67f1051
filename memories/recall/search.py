"""Searches any set of a tenant's memories, across owners and in any state, for staff and people who browse them."""

from collections.abc import Iterable
from uuid import UUID

from django.db import connection
from django.db.models import Func, IntegerField, QuerySet
from django.db.models.expressions import RawSQL
from django.utils import timezone
from pgvector import HalfVector
from pgvector.django import MaxInnerProduct

from memories.models import Memory
from memories.models.index import Chunk, Entry
from memories.recall.hops import best_rows
from memories.recall.pool import load_pool
from memories.recall.query import RecallQuery
from memories.recall.question import read_question
from memories.recall.ranking import Embedding, begin_embedding, rank
from memories.recall.reach import Reach
from memories.recall.scores import RELEVANT, find_evidence
from memories.recall.stopwatch import Stopwatch
from memories.store.traits import hash64
from tenants.sql import id_array

# Up to this many are ranked whole. Among more, the best of all by keywords and by meaning join the newest.
NEWEST, BEST_BY_KEYWORDS, BEST_BY_MEANING = 3_000, 300, 300
# A term that more entries have says little about any, and only this many of them are looked at.
COMMON = 2_000


def search_memories(memories: QuerySet[Memory], text: str, limit: int = 200, newest: int = NEWEST) -> list[UUID]:
    """The ids of those of `memories` that match the text, best first. The caller has decided who may see them."""
    return list(score_memories(memories, text, limit, newest))


def score_memories(memories: QuerySet[Memory], text: str, limit: int, newest: int = NEWEST) -> dict[UUID, float]:
    if not text.strip():
        return {}
    query, now = RecallQuery(text, top_k=limit), timezone.localtime()
    embedding = begin_embedding(query)
    candidates = _candidates(memories, read_question(text, "", now).terms, embedding, newest)
    reach = Reach(None, None, b"".join({each.bytes for each in candidates}), b"", in_any_state=True)
    pool = load_pool(reach, now, embedding.space if embedding else None)
    if pool is None:
        return {}
    ranking = rank(query, reach, pool, embedding, now, Stopwatch())
    rows = best_rows(ranking.total, limit)
    evidence = find_evidence(ranking, rows)
    kept = (evidence >= RELEVANT) | (ranking.match.coverage[rows] >= 0.5)
    found = dict(zip(pool.ids[rows[kept]].tolist(), evidence[kept].tolist(), strict=True))
    memory_ids = dict(Entry.objects.filter(id__in=found).values_list("id", "memory_id"))
    return {memory_ids[entry_id]: round(score, 4) for entry_id, score in found.items() if entry_id in memory_ids}


def _candidates(
    memories: QuerySet[Memory], asked: Iterable[str], embedding: Embedding | None, newest: int
) -> list[UUID]:
    found = list(memories.filter(entry__isnull=False).order_by("-entry__id").values_list("id", flat=True)[:newest])
    if len(found) < newest:
        return found
    return found + _best_by_keywords(memories, asked) + (_best_by_meaning(memories, embedding) if embedding else [])


def _best_by_meaning(memories: QuerySet[Memory], embedding: Embedding) -> list[UUID]:
    """PostgreSQL measures every vector, so none is missed and only the best leave it."""
    topic = embedding.pending.result().topic
    if topic is None:
        return []
    chunks = Chunk.objects.alias(dimensions=Func("vector", function="vector_dims", output_field=IntegerField()))
    chunks = chunks.filter(model=embedding.space.model, dimensions=len(topic), entry__memory__in=memories.order_by())
    nearest = chunks.order_by(MaxInnerProduct("vector", HalfVector(topic)))
    return list(nearest.values_list("entry__memory", flat=True)[:BEST_BY_MEANING])


def _best_by_keywords(memories: QuerySet[Memory], asked: Iterable[str]) -> list[UUID]:
    allowed = memories.order_by().filter(entry__id=RawSQL("ranked.entry_id", ())).values("id")[:1]
    lookup, values = allowed.query.sql_with_params()
    with connection.cursor() as cursor:
        cursor.execute(
            f"""
            SELECT allowed.id FROM (
                SELECT entry_id, sum(found.rarity) AS worth FROM unnest(%s::bigint[]) AS wanted (term),
                LATERAL (
                    SELECT array_agg(entry_id) AS entries, 1 / ln(count(*)::float + 2) AS rarity
                    FROM (SELECT entry_id FROM memories_posting WHERE term = wanted.term LIMIT {COMMON}) few
                ) found, unnest(found.entries) AS entry_id
                GROUP BY entry_id ORDER BY worth DESC, entry_id DESC OFFSET 0
            ) ranked, LATERAL ({lookup}) allowed (id)
            LIMIT {BEST_BY_KEYWORDS}
            """,
            [id_array(map(hash64, asked)), *values],
        )
        return [memory_id for (memory_id,) in cursor]
