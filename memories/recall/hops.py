"""The second step of a recall: what the best first results lead to."""

import numpy as np

from memories.models.index import Entry
from memories.recall.keywords import Postings
from memories.recall.pool import Pool, Rows
from memories.recall.query import RecallQuery
from memories.recall.question import Question, abridge
from memories.recall.reach import Reach
from memories.recall.signals import Signals
from memories.store.related import related_memories
from memories.store.sql import id_array, run_sql
from memories.store.traits import Flag, hash64
from memories.store.vectors import Floats

SEEDS = 5
SEED_TEMPERATURE = 1.5
# A term links entries only if few have it, and only from an entry short enough to be about one thing.
RARE = 40
SHORT = 48


def best_rows(values: Floats, count: int) -> Rows:
    """The rows of the highest values, highest first, and the later row first among equals."""
    rows = np.argpartition(values, -count)[-count:] if count < len(values) else np.arange(len(values))
    return rows[np.lexsort((-rows, -values[rows]))]


def hop_signals(reach: Reach, pool: Pool, question: Question, postings: Postings, first: Floats) -> Signals:
    seeds = best_rows(first, SEEDS)
    weights = np.zeros(pool.size, np.float32)
    weights[seeds] = np.exp((first[seeds] - first[seeds[0]]) / SEED_TEMPERATURE)
    weights /= weights.sum()
    shared, rarest = _links(reach, pool, question, seeds[pool.length[seeds] <= SHORT], weights)
    unmet = np.ones(len(postings.weights), bool)
    unmet[postings.term[postings.row == seeds[0]]] = False
    rest = postings.only(unmet).match(pool.length).bm25
    rest /= max(float(rest.max()), 1.0)
    return {
        "leads": weights * ~pool.is_turn,
        "beside_leader": pool.before(weights) + pool.after(weights),
        "shares_terms": shared,
        "shares_rare_term": rarest,
        "other_keywords": rest,
        "bridges": rarest * rest,
    }


def _links(reach: Reach, pool: Pool, question: Question, seeds: Rows, weights: Floats) -> tuple[Floats, Floats]:
    """How much each row shares with the seeds beyond the query's own terms: in all, and by its rarest such term."""
    shared, rarest = np.zeros(pool.size, np.float32), np.zeros(pool.size, np.float32)
    if not len(seeds):
        return shared, rarest
    asked = list(map(hash64, question.terms))
    holders, counts, target = (
        pool.terms.shared_with(seeds, asked, RARE) if pool.terms else _look_up_shared(reach, pool, seeds, asked)
    )
    origin = np.repeat(holders, counts)
    rarity = np.repeat(np.log(np.maximum(pool.size / counts, 1)), counts).astype(np.float32)
    kept = (target < pool.size) & (target != origin)
    origin, target, worth = origin[kept], target[kept], rarity[kept] * weights[origin[kept]]
    np.add.at(shared, target, worth / np.sqrt((pool.length[origin] + 1) * (pool.length[target] + 3)))
    np.maximum.at(rarest, target, worth / np.float32(np.log(pool.size + 1)))
    return shared, rarest


def _look_up_shared(reach: Reach, pool: Pool, seeds: Rows, asked: list[int]) -> tuple[Rows, Rows, Rows]:
    """What `Terms.shared_with` gives, from the database."""
    audience = "true" if reach.audiences is None else "audience_id = ANY(%(audiences)s::uuid[])"
    found = run_sql(
        f"""
        SELECT seed.entry_id, others.packed FROM memories_posting seed, LATERAL (
            SELECT string_agg(int8send(entry_id), '') AS packed, count(*) FROM (
                SELECT entry_id FROM memories_posting WHERE term = seed.term AND {audience} LIMIT {RARE + 1}
            ) few
        ) others
        WHERE seed.entry_id = ANY(%(seeds)s::bigint[]) AND seed.term <> ALL(%(asked)s::bigint[])
            AND others.count BETWEEN 2 AND {RARE}
        """,
        {
            "audiences": id_array(reach.audiences or ()),
            "seeds": id_array(pool.ids[seeds].tolist()),
            "asked": id_array(asked),
        },
    )
    holders = pool.rows_of(np.array([entry for entry, _ in found], np.int64))
    others = np.frombuffer(b"".join(packed for _, packed in found), ">i8").astype(np.int64)
    return holders, np.array([len(packed) // 8 for _, packed in found], np.intp), pool.rows_of(others)


def entity_signals(query: RecallQuery, reach: Reach, pool: Pool, question: Question) -> Signals:
    """Memories that the entity graph leads to. The walk takes several statements, so only some queries get it."""
    if not (question.follows_links and reach.audiences and pool.has(Flag.MEMORY).any()):
        return {}
    if reach.agent_id or query.among is not None:  # it would pass through memories that the caller may not see
        return {}
    related = related_memories(abridge(query.query), reach.audiences, as_of=query.as_of)
    if not related:
        return {}
    found = list(Entry.objects.filter(memory__in=related).values_list("id", "memory"))
    values = np.zeros(pool.size + 1, np.float32)
    values[pool.rows_of(np.array([entry for entry, _ in found], np.int64))] = [related[memory] for _, memory in found]
    np.maximum.at(values, pool.source, values[:-1].copy())
    return {"entities": values[:-1]}
