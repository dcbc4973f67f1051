"""BM25 over a pool: for each entry alone, with the turns around it, and with its whole session."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from memories.recall.pool import Mask, Pool, Rows
from memories.recall.reach import Reach
from memories.store.sql import id_array, run_sql
from memories.store.traits import hash64
from memories.store.vectors import Floats

K1, B = 1.2, 0.5


@dataclass(frozen=True)
class Match:
    bm25: Floats
    coverage: Floats
    """The share of the query's terms that is present, weighted by rarity."""


@dataclass(frozen=True)
class Postings:
    """Where the query's terms occur: term number `term[i]` is in row `row[i]`, `count[i]` times."""

    weights: Floats
    term: Rows
    row: Rows
    count: Floats

    def only(self, terms: Mask) -> "Postings":
        kept = terms[self.term]
        return Postings(self.weights * terms, self.term[kept], self.row[kept], self.count[kept])

    def match(self, lengths: Floats) -> Match:
        size = len(lengths)
        found_in = np.bincount(self.term, minlength=len(self.weights))
        rarity = np.log1p((size - found_in + 0.5) / (found_in + 0.5)) * self.weights
        norm = K1 * (1 - B + B * lengths[self.row] / max(lengths.mean(), 1))
        worth = rarity[self.term]
        bm25 = np.bincount(self.row, worth * self.count * (K1 + 1) / (self.count + norm), size)
        coverage = np.bincount(self.row, worth, size) / max(rarity.sum(), 1e-9)
        return Match(bm25.astype(np.float32), coverage.astype(np.float32))

    def regroup(self, groups: Rows, size: int) -> "Postings":
        """Count each posting in the groups that its column of `groups` names. Group `size` stands for none."""
        keys = (self.term * (size + 1) + groups).ravel()
        distinct, inverse = np.unique(keys, return_inverse=True)
        counts = np.bincount(inverse, np.broadcast_to(self.count, groups.shape).ravel()).astype(np.float32)
        term, row = np.divmod(distinct, size + 1)
        real = row < size
        return Postings(self.weights, term[real], row[real], counts[real])


def load_postings(reach: Reach, pool: Pool, weights: dict[str, float]) -> Postings:
    found = run_sql(
        f"""
        SELECT wanted.number - 1, found.* FROM unnest(%s::bigint[]) WITH ORDINALITY AS wanted (term, number),
        LATERAL (
            SELECT string_agg(int8send(entry_id * 32768 + count), '') AS packed FROM memories_posting
            WHERE term = wanted.term AND {reach.posted}
        ) found WHERE packed IS NOT NULL
        """,
        [id_array(map(hash64, weights))],
    )
    packed: NDArray[np.int64] = np.frombuffer(b"".join(each for _, each in found), ">i8").astype(np.int64)
    term = np.repeat([number for number, _ in found], [len(each) // 8 for _, each in found]).astype(np.intp)
    row = pool.rows_of(packed >> 15)
    kept = row < pool.size
    counts = (packed[kept] & 32767).astype(np.float32)
    return Postings(np.array(list(weights.values()), np.float32), term[kept], row[kept], counts)


def match_windows(postings: Postings, pool: Pool) -> Match:
    near = pool.before(pool.length), pool.after(pool.length)
    lengths = pool.length + near[0] + near[1] + pool.before(near[0]) + pool.after(near[1])
    return postings.regroup(pool.around(postings.row), pool.size).match(lengths)


def match_sessions(postings: Postings, pool: Pool) -> Floats:
    """The BM25 of each session, by its number."""
    lengths = np.bincount(pool.session, pool.length * pool.is_turn).astype(np.float32)
    groups = np.where(pool.is_turn[postings.row], pool.session[postings.row], len(lengths))
    return postings.regroup(groups, len(lengths)).match(lengths).bm25
