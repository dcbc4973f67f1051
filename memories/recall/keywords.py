"""BM25 over a pool: for each entry alone, with the turns around it, and with its whole session."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from memories.recall.pool import Mask, Pool, Rows
from memories.recall.reach import Reach
from memories.store.traits import hash64
from memories.store.vectors import Floats
from tenants.sql import id_array, run_sql

K1, B = 1.2, 0.5
_PACKED = "string_agg(int8send(entry_id * 32768 + count), '')"


@dataclass(frozen=True)
class Match:
    bm25: Floats
    coverage: Floats
    """The share of the query's terms that is present, weighted by rarity."""


@dataclass(frozen=True)
class Postings:
    """Where the query's terms occur: term number `term[i]` is in row `row[i]`, `count[i]` times. Terms are in order."""

    weights: Floats
    term: Rows
    row: Rows
    count: Floats

    def only(self, terms: Mask) -> "Postings":
        kept = terms[self.term]
        return Postings(self.weights * terms, self.term[kept], self.row[kept], self.count[kept])

    def split(self, first: int) -> tuple["Postings", "Postings"]:
        """Those of the first so many terms, and those of the rest."""
        at = self.term.searchsorted(first)
        return (
            Postings(self.weights[:first], self.term[:at], self.row[:at], self.count[:at]),
            Postings(self.weights[first:], self.term[at:] - first, self.row[at:], self.count[at:]),
        )

    def match(self, lengths: Floats) -> Match:
        size = len(lengths)
        found_in = np.bincount(self.term, minlength=len(self.weights))
        rarity = np.log1p((size - found_in + 0.5) / (found_in + 0.5)) * self.weights
        norm = K1 * (1 - B + B * lengths[self.row] / max(lengths.sum() / size, 1))
        worth = rarity[self.term]
        bm25 = np.bincount(self.row, worth * self.count * (K1 + 1) / (self.count + norm), size)
        coverage = np.bincount(self.row, worth, size) / max(rarity.sum(), 1e-9)
        return Match(bm25.astype(np.float32), coverage.astype(np.float32))


def load_postings(reach: Reach, pool: Pool, weights: dict[str, float]) -> Postings:
    worth = np.array(list(weights.values()), np.float32)
    if pool.terms:
        return Postings(worth, *pool.terms.postings(list(map(hash64, weights))))
    terms = {"terms": id_array(map(hash64, weights))}
    if reach.audiences is None:
        # Across a whole tenant, a common term has far more postings than the pool's entries have between them.
        found = run_sql(
            f"""
            SELECT array_position(%(terms)s::bigint[], term) - 1, {_PACKED} FROM (
                SELECT * FROM memories_posting WHERE entry_id = ANY(%(entries)s::bigint[]) OFFSET 0
            ) own WHERE term = ANY(%(terms)s::bigint[]) GROUP BY term ORDER BY 1
            """,
            terms | {"entries": id_array(pool.ids.tolist())},
        )
    else:
        found = run_sql(
            f"""
            SELECT number - 1, found.* FROM unnest(%(terms)s::bigint[]) WITH ORDINALITY AS wanted (term, number),
            LATERAL (
                SELECT {_PACKED} AS packed FROM memories_posting
                WHERE term = wanted.term AND audience_id = ANY(%(audiences)s::uuid[])
            ) found
            WHERE packed IS NOT NULL ORDER BY 1
            """,
            terms | {"audiences": id_array(reach.audiences)},
            prepare=True,
        )
    packed: NDArray[np.int64] = np.frombuffer(b"".join(each for _, each in found), ">i8").astype(np.int64)
    term = np.repeat([number for number, _ in found], [len(each) // 8 for _, each in found]).astype(np.intp)
    row = pool.rows_of(packed >> 15)
    kept = row < pool.size
    counts = (packed[kept] & 32767).astype(np.float32)
    return Postings(worth, term[kept], row[kept], counts)


def nearby_coverage(postings: Postings, pool: Pool) -> Floats:
    """The share of the query's terms, weighted by rarity, that is within two turns of each row."""
    covered, whole = np.zeros(pool.size + 1, np.float32), 1e-9
    windows, ends = pool.around(postings.row), np.searchsorted(postings.term, np.arange(len(postings.weights) + 1))
    for term in np.flatnonzero(postings.weights):
        present = np.zeros(pool.size + 1, bool)
        present[windows[:, ends[term] : ends[term + 1]]] = True
        worth = float(postings.weights[term]) * math.log((pool.size + 1) / (np.count_nonzero(present[:-1]) + 0.5))
        covered += present * np.float32(worth)
        whole += worth
    return covered[:-1] / whole


def match_sessions(postings: Postings, pool: Pool) -> Floats:
    """The BM25 of each session, by its number."""
    lengths = np.bincount(pool.session, pool.length * (pool.session > 0)).astype(np.float32)
    said = pool.session[postings.row] > 0
    cells = np.bincount((postings.term * len(lengths) + pool.session[postings.row])[said], postings.count[said])
    filled = np.flatnonzero(cells)
    term, session = np.divmod(filled, len(lengths))
    return Postings(postings.weights, term, session, cells[filled].astype(np.float32)).match(lengths).bm25
