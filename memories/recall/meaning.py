"""How near in meaning each entry is to the query.

A small pool's vectors are all read. A large pool is first estimated from the signs of its vectors, and only the
entries that might then win are read and measured exactly.
"""

import numpy as np
from numpy.typing import NDArray

from memories.providers.embedder import Embedder
from memories.recall.pool import Mask, Pool, Rows
from memories.store.vectors import Floats, load_vectors, signs

# A pool is read whole up to this many numbers: about a thousand vectors of the default model.
EXACT_NUMBERS = 400_000
SAMPLE = 128
# The mean of a handful of vectors is no background to subtract: it counts for half at this many.
CENTRE_PRIOR = 20
QUERY_BITS = 3


class Meaning:
    """`similarity` is the cosine after the pool's mean vector is taken from both sides, and serves for ranking.

    `topical` is the product with the query's topic, which does not depend on the pool, and serves for scores.
    """

    def __init__(self, pool: Pool, embedder: Embedder) -> None:
        self.pool, self.model, self.dimensions = pool, embedder.model_id, embedder.dimensions
        records = np.frombuffer(pool.sketches, "<u8").reshape(-1, 1 + -(-self.dimensions // 64))
        self._sketch_rows, self._sketches = pool.rows_of(records[:, 0].astype(np.int64)), records[:, 1:]
        self.embedded: Mask = np.zeros(pool.size, bool)
        self.embedded[self._sketch_rows] = True
        self.exact = len(records) * self.dimensions <= EXACT_NUMBERS
        self.topical: Floats = np.zeros(pool.size, np.float32)
        self.similarity: Floats = np.zeros(pool.size, np.float32)
        self._read: Mask = np.zeros(pool.size, bool)
        rows = np.flatnonzero(self.embedded)
        if not self.exact:
            rows = np.unique(np.sort(self._sketch_rows)[np.linspace(0, len(records) - 1, SAMPLE).astype(np.intp)])
        self._rows, self._vectors = self._load(rows)
        self._mean = self._vectors.sum(axis=0) / np.float32(len(self._vectors) + CENTRE_PRIOR)
        self._lengths = self._centred_lengths(self._vectors)

    def compare(self, query: Floats, topic: Floats) -> None:
        self._topic = topic
        self._centred = (query - self._mean) / self._centred_lengths(query)
        self._measure(self._rows, self._vectors, self._lengths)
        if not self.exact:
            self._estimate()

    def refine(self, rows: Rows) -> None:
        """Measure these rows exactly."""
        rows, vectors = self._load(rows[self.embedded[rows] & ~self._read[rows]])
        lengths = self._centred_lengths(vectors)
        self._measure(rows, vectors, lengths)
        self._rows, self._vectors = np.append(self._rows, rows), np.concatenate([self._vectors, vectors])
        self._lengths = np.append(self._lengths, lengths)

    def likeness(self, weights: Floats) -> Floats:
        """How near each row that has been read is to a weighted mix of rows, leaving its own part out."""
        chunks = np.flatnonzero(weights[self._rows])
        shares = weights[self._rows[chunks]] / np.bincount(self._rows[chunks])[self._rows[chunks]].astype(np.float32)
        mix = (shares / self._lengths[chunks]) @ (self._vectors[chunks] - self._mean)
        near = (self._vectors @ mix - self._mean @ mix) / self._lengths
        near[chunks] -= shares
        found = np.zeros(self.pool.size, np.float32)
        _keep_best(found, self._rows, near)
        return found

    def _load(self, rows: Rows) -> tuple[Rows, Floats]:
        self._read[rows] = True
        entries, vectors = load_vectors(self.pool.ids[rows].tolist(), self.model, self.dimensions)
        return self.pool.rows_of(entries), vectors

    def _centred_lengths(self, units: Floats) -> Floats:
        return np.sqrt(np.maximum(1 - 2 * (units @ self._mean) + self._mean @ self._mean, np.float32(1e-4)))

    def _measure(self, rows: Rows, vectors: Floats, lengths: Floats) -> None:
        _keep_best(self.topical, rows, vectors @ self._topic)
        _keep_best(self.similarity, rows, (vectors @ self._centred - self._mean @ self._centred) / lengths)

    def _estimate(self) -> None:
        """Fill in the rows not read, scaling their sketches' scores as the sample shows."""
        rough = np.zeros(self.pool.size, np.float32)
        _keep_best(rough, self._sketch_rows, _sign_products(self._sketches, self._centred))
        known, exact = rough[self._read], self.similarity[self._read]
        slope = np.cov(known, exact, bias=True)[0, 1] / max(known.var(), 1e-9)
        guess = (rough - known.mean()) * np.float32(slope) + exact.mean()
        np.copyto(self.similarity, guess, where=self.embedded & ~self._read)


def _keep_best(target: Floats, rows: Rows, values: Floats) -> None:
    """An entry is as near as its nearest chunk."""
    target[rows] = -np.inf
    np.maximum.at(target, rows, values)


def _sign_products(sketches: NDArray[np.uint64], query: Floats) -> Floats:
    """The query's inner product with each sketch, up to scale and offset, by counting bits."""
    sizes = np.abs(query)
    levels = 2**QUERY_BITS - 1
    steps = np.minimum(np.rint(sizes * (levels / max(2.5 * np.sqrt(np.mean(sizes**2)), 1e-9))), levels).astype(np.uint8)
    wanted, *planes = signs(np.stack([query > 0, *(steps >> bit & 1 > 0 for bit in range(QUERY_BITS))]))
    against = np.zeros(len(sketches), np.uint16)
    for word, column in enumerate(sketches.T):
        differing = column ^ wanted[word]
        for bit, plane in enumerate(planes):
            against += np.bitwise_count(differing & plane[word]).astype(np.uint16) << bit
    return -against.astype(np.float32)
