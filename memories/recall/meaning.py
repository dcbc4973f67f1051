"""How near in meaning each entry is to the query.

In a small pool every entry is measured. A large pool is first estimated from the signs of its vectors, and only
the entries that might then win are measured.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memories.providers.embedder import Embedder
from memories.recall.adapter import Matter
from memories.recall.loaded import Chunks
from memories.recall.pool import Mask, Pool, Rows
from memories.store.blocks import WHOLE_NUMBERS
from memories.store.vectors import Floats, read_vectors, signs

# A pool is measured whole up to this many numbers.
EXACT_NUMBERS = WHOLE_NUMBERS
# This many entries, evenly spread, stand for the pool: they give its mean vector, and the scale of the estimates.
SAMPLE = 96
# The mean of a handful of vectors is no background to subtract: it counts for half at this many.
CENTRE_PRIOR = 20
QUERY_BITS = 3
# Sketches are compared this many at a time, which fits the processor's cache.
CACHED_ROWS = 4096


class Meaning:
    """`similarity` is the cosine after the pool's mean vector is taken from both sides.

    `topical` is the product with the query's topic, which does not depend on the pool, and also serves for scores.
    `typical` has a row for each of the query's `matters`: how near each entry is to the nearest of its typical answers.
    """

    def __init__(self, pool: Pool, embedder: Embedder) -> None:
        self.pool, self.embedder, self.model, dimensions = pool, embedder, embedder.model_id, embedder.dimensions
        records = np.frombuffer(pool.sketches, "<u8").reshape(-1, 1 + -(-dimensions // 64))
        self._sketch_rows, self._sketches = pool.rows_of(records[:, 0].astype(np.int64)), records[:, 1:]
        self.embedded: Mask = np.zeros(pool.size, bool)
        self.embedded[self._sketch_rows] = True
        self.exact = pool.chunks is not None or len(records) * dimensions <= EXACT_NUMBERS
        self.topical: Floats = np.zeros(pool.size, np.float32)
        self.similarity: Floats = np.zeros(pool.size, np.float32)
        self.measured: Mask = np.zeros(pool.size, bool)
        rows = np.flatnonzero(self.embedded)
        # A memory that was drawn from a message is a piece of it, and would count it twice.
        whole = rows[pool.source[rows] == pool.size]
        sample = _spread(whole if len(whole) > SAMPLE else rows)
        # The rows that stand for the pool.
        self.fair = rows if self.exact else sample
        self._first = pool.chunks or self._read(self.fair)
        chosen = np.flatnonzero(np.isin(pool.rows_of(self._first.entries), sample))
        prior = CENTRE_PRIOR * max(1 - len(rows) / (4 * SAMPLE), 0)
        self._mean = self._first.sum(chosen) / np.float32(len(chosen) + prior or 1)

    def compare(self, query: Floats, topic: Floats, personal: float, matters: Sequence[Matter]) -> None:
        self.topic, self.personal, self.matters = topic, personal, matters
        self.typical: Floats = np.zeros((len(matters), self.pool.size), np.float32)
        self._centred = (query - self._mean) / self._centred_length(query @ self._mean)
        self._against = np.vstack([self._mean, topic, self._centred, *(matter.answers for matter in matters)])
        self._measure(self.fair, self._first)
        if not self.exact:
            self._estimate()

    def of_matters(self) -> Iterator[tuple[Matter, Floats]]:
        return zip(self.matters, self.typical, strict=True)

    def measure(self, rows: Rows) -> None:
        """Replace the estimates for these rows."""
        rows = rows[self.embedded[rows] & ~self.measured[rows]]
        self._measure(rows, self._read(rows))

    def _read(self, rows: Rows) -> Chunks:
        return Chunks(read_vectors(self.pool.ids[rows].tolist(), self.model, self.embedder.dimensions))

    def _measure(self, rows: Rows, chunks: Chunks) -> None:
        self.measured[rows] = True
        chunk_rows, products = self.pool.rows_of(chunks.entries), chunks.products(self._against)
        centred = (products[2:] - (self._against[2:] @ self._mean)[:, None]) / self._centred_length(products[0])
        _keep_best(self.topical, chunk_rows, products[1])
        _keep_best(self.similarity, chunk_rows, centred[0])
        ends = np.cumsum([1, *(len(matter.answers) for matter in self.matters)])
        for target, start, end in zip(self.typical, ends, ends[1:], strict=False):
            _keep_best(target, chunk_rows, centred[start:end].max(axis=0))

    def _centred_length(self, product_with_mean: NDArray[Any]) -> Floats:
        """The distance of a unit vector from the mean."""
        return np.sqrt(np.maximum(1 - 2 * product_with_mean + self._mean @ self._mean, 1e-4), dtype=np.float32)

    def _estimate(self) -> None:
        """Fill in the rows not measured, scaling their sketches' scores as the sample shows."""
        rough = np.zeros(self.pool.size, np.float32)
        _keep_best(rough, self._sketch_rows, _sign_products(self._sketches, self._centred))
        known, exact = rough[self.fair], self.similarity[self.fair]
        # Matching the spread, where a regression would narrow it, keeps z-scores as an exact run would give them.
        guess = (rough - known.mean()) * (exact.std() / max(known.std(), np.float32(1e-9))) + exact.mean()
        np.copyto(self.similarity, guess, where=self.embedded & ~self.measured)


def _spread(rows: Rows) -> Rows:
    return rows[np.arange(SAMPLE) * len(rows) // SAMPLE] if len(rows) > SAMPLE else rows


def _keep_best(target: Floats, rows: Rows, values: NDArray[Any]) -> None:
    """An entry is as near as its nearest chunk."""
    target[rows] = values
    np.maximum.at(target, rows, values)


def _sign_products(sketches: NDArray[np.uint64], query: NDArray[Any]) -> Floats:
    """The query's inner product with each sketch, up to scale and offset, by counting bits."""
    sizes, levels = np.abs(query), 2**QUERY_BITS - 1
    step = max(2.2 * np.sqrt(np.mean(sizes**2)), 1e-9) / levels
    steps = np.minimum(np.rint(sizes / step), levels).astype(np.uint8)
    wanted, *planes = signs(np.stack([query > 0, *(steps >> bit & 1 > 0 for bit in range(QUERY_BITS))]))
    against = np.zeros((QUERY_BITS, len(sketches)), np.uint16)
    for start in range(0, len(sketches), CACHED_ROWS):
        block = slice(start, start + CACHED_ROWS)
        differing = np.ascontiguousarray(sketches[block].T) ^ wanted[:, None]
        for bit, plane in enumerate(planes):
            np.bitwise_count(differing & plane[:, None]).sum(axis=0, dtype=np.uint16, out=against[bit, block])
    return -(np.exp2(np.arange(QUERY_BITS, dtype=np.float32)) @ against.astype(np.float32))
