"""The second step of a recall: what the best first results lead to."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memories.models.index import Entry
from memories.recall.keywords import Postings
from memories.recall.pool import Pool, Rows
from memories.recall.query import RecallQuery
from memories.recall.question import Question, abridge
from memories.recall.reach import Reach
from memories.recall.signals import Signals, fewness
from memories.store.related import related_memories
from memories.store.traits import Flag, hash64
from memories.store.vectors import Floats
from tenants.sql import id_array, run_sql

SEEDS = 5
SEED_TEMPERATURE = 1.5
# A term links entries only if few have it, and only from an entry short enough to be about one thing.
RARE = 40
SHORT = 48
EPISODE_DAYS, FURTHEST_DAYS = 7, 4000


def best_rows(values: Floats, count: int) -> Rows:
    """The rows of the highest values, highest first, and the later row first among equals."""
    rows = np.argpartition(values, -count)[-count:] if count < len(values) else np.arange(len(values))
    return rows[np.lexsort((-rows, -values[rows]))]


@dataclass(frozen=True)
class Links:
    """Rare terms that rows share, the query's own aside: `origin[i]` has term number `term[i]` with `target[i]`."""

    origin: Rows
    target: Rows
    term: Rows
    holders: Rows
    """How many rows have that term."""


def hop_signals(
    reach: Reach, pool: Pool, question: Question, postings: Postings, first: Floats, meaning: NDArray[Any]
) -> Signals:
    seeds = best_rows(first, SEEDS)
    weights = np.zeros(pool.size, np.float32)
    weights[seeds] = np.exp((first[seeds] - first[seeds[0]]) / SEED_TEMPERATURE)
    weights /= weights.sum()
    introductions = _introductions(pool, postings)
    links = _links(reach, pool, question, np.union1d(seeds[pool.length[seeds] <= SHORT], np.flatnonzero(introductions)))
    shared, rarest = _shared(pool, links, weights)
    unmet = np.ones(len(postings.weights), bool)
    unmet[postings.term[postings.row == seeds[0]]] = False
    rest = postings.only(unmet).match(pool.length).bm25
    rest /= max(float(rest.max()), 1.0)
    return _alias_signals(pool, links, introductions, meaning) | {
        "beside_leader": pool.before(weights) + pool.after(weights),
        "same_days": _same_days(pool, seeds, weights),
        "shares_terms": shared,
        "shares_rare_term": rarest,
        "introduces_leader": pool.has(Flag.INTRODUCES) * rarest / max(float(rarest.max()), 0.1),
        "other_keywords": rest,
        "bridges": rarest * rest,
    }


def _same_days(pool: Pool, seeds: Rows, weights: Floats) -> Floats:
    """One matter is mostly spoken of over a few days."""
    days = (pool.day - pool.day[seeds[0]]).clip(-FURTHEST_DAYS, FURTHEST_DAYS).astype(np.intp)
    days -= days.min()
    if days.max() < EPISODE_DAYS:
        return np.zeros(pool.size, np.float32)
    nearness = np.exp(-np.abs(np.arange(days.max() + 1)[:, None] - days[seeds]) / EPISODE_DAYS) @ weights[seeds]
    return nearness.astype(np.float32)[days] - weights


def _introductions(pool: Pool, postings: Postings) -> Floats:
    """For the few rows that best introduce something that the query names, how surely they do."""
    holders = np.bincount(postings.term)[postings.term]
    worth = postings.weights[postings.term] * np.log(pool.size / holders) / np.log(pool.size + 1)
    kept = pool.has(Flag.INTRODUCES)[postings.row] & (holders <= RARE) & (postings.weights[postings.term] > 0.6)
    values, best = np.zeros(pool.size, np.float32), np.zeros(pool.size, np.float32)
    if kept.any():
        np.maximum.at(values, postings.row[kept], worth[kept])
        rows = best_rows(values, SEEDS)
        best[rows] = values[rows] / max(float(values.max()), 0.3)
    return best


def _alias_signals(pool: Pool, links: Links, introductions: Floats, meaning: NDArray[Any]) -> Signals:
    """What is said under another name of something in the query, and what of that fits the query best."""
    kept = (introductions[links.origin] > 0) & (links.holders <= RARE // 2) & ~pool.has(Flag.INTRODUCES)[links.target]
    target, term, sure = links.target[kept], links.term[kept], introductions[links.origin[kept]]
    fit = np.exp(1.5 * meaning[target].clip(-10, 10))
    alias, best = np.zeros(pool.size, np.float32), np.zeros(pool.size, np.float32)
    np.maximum.at(alias, target, sure)
    np.maximum.at(best, target, sure * fit / np.bincount(term, fit)[term])
    return {"introduces": introductions, "alias": alias, "best_of_alias": best}


def _shared(pool: Pool, links: Links, weights: Floats) -> tuple[Floats, Floats]:
    """How much each row shares with the seeds: in all, and by its rarest such term."""
    shared, rarest = np.zeros(pool.size, np.float32), np.zeros(pool.size, np.float32)
    origin, target = links.origin, links.target
    worth = np.log(np.maximum(pool.size / links.holders, 1)).astype(np.float32) * weights[origin]
    np.add.at(shared, target, worth / np.sqrt((pool.length[origin] + 1) * (pool.length[target] + 3)))
    np.maximum.at(rarest, target, worth / np.float32(np.log(pool.size + 1)))
    return shared, rarest


def _links(reach: Reach, pool: Pool, question: Question, rows: Rows) -> Links:
    if not len(rows):
        return Links(rows, rows, rows, rows)
    asked = list(map(hash64, question.terms))
    holders, counts, target = (
        pool.terms.shared_with(rows, asked, RARE) if pool.terms else _look_up_shared(reach, pool, rows, asked)
    )
    term = np.repeat(np.arange(len(counts)), counts)
    kept = (target < pool.size) & (target != holders[term])
    return Links(holders[term[kept]], target[kept], term[kept], counts[term[kept]])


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
        prepare=True,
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
    # Meaning weighs more among few entries, and a link must keep pace with it.
    return {"entities": values[:-1] * (1 + fewness(pool))}
