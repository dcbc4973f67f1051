"""A small pool's terms and vectors, read with it, so that nothing more is asked of the database to rank it."""

import numpy as np
from numpy.typing import NDArray

from memories.store.blocks import FIELD, PLACE_SHIFT, TERM_SHIFT, Words, term_keys
from memories.store.vectors import Floats

Rows = NDArray[np.intp]
# Vectors are widened this many at a time, which leaves the processor's cache to the rest of the recall.
CACHED_ROWS = 128
_PLACE, _BELOW_TERM = np.uint64(FIELD << PLACE_SHIFT), np.uint64((1 << TERM_SHIFT) - 1)


class Terms:
    """Every posting of the pool, in the order of terms."""

    def __init__(self, parts: list[tuple[Rows, bytes]], size: int) -> None:
        """Each part's `words` comes with the pool's rows for its entries, which is `size` for one that it lacks."""
        moved = []
        for rows, packed in parts:
            words = np.frombuffer(packed, "<u8")
            if (rows == size).any():
                words = words[(rows < size)[_places(words)]]
            if (rows != np.arange(len(rows))).any():
                words = words & ~_PLACE | (rows.astype(np.uint64) << PLACE_SHIFT)[_places(words)]
            moved.append(words)
        self._words: Words = moved[0] if len(moved) == 1 else np.sort(np.concatenate(moved))
        self._rows = _places(self._words)

    def postings(self, hashes: list[int]) -> tuple[Rows, Rows, Floats]:
        """For each posting of these terms: the term's number among them, the row, and the count."""
        starts, sizes = self._spans(term_keys(np.array(hashes, np.int64)))
        found = _ranges(starts, sizes)
        counts = (self._words[found] & FIELD).astype(np.float32)
        return np.repeat(np.arange(len(hashes)), sizes), self._rows[found], counts

    def shared_with(self, seeds: Rows, but: list[int], most: int) -> tuple[Rows, Rows, Rows]:
        """For each term of a seed that 2 to `most` rows have: the seed, how many they are, and those rows."""
        is_seed = np.zeros(FIELD + 1, bool)
        is_seed[seeds] = True
        own = np.flatnonzero(is_seed[self._rows])
        keys = self._words[own] & ~_BELOW_TERM
        starts, sizes = self._spans(keys)
        kept = (sizes >= 2) & (sizes <= most) & (keys[:, None] != term_keys(np.array(but, np.int64))).all(axis=1)
        return self._rows[own[kept]], sizes[kept], self._rows[_ranges(starts[kept], sizes[kept])]

    def _spans(self, keys: Words) -> tuple[Rows, Rows]:
        starts = self._words.searchsorted(keys)
        return starts, self._words.searchsorted(keys | _BELOW_TERM, "right") - starts


class Chunks:
    """Vectors, each with its entry's id: a small pool's own, or some that were read from the database."""

    def __init__(self, records: NDArray[np.void]) -> None:
        self.entries: NDArray[np.int64] = records["entry"].astype(np.int64)
        self._values = records["values"]
        is_scaled = "scale" in (records.dtype.names or ())
        self._scales = records["scale"].astype(np.float32) if is_scaled else np.ones(len(records), np.float32)

    def sum(self, chosen: Rows) -> Floats:
        return self._scales[chosen] @ self._values[chosen].astype(np.float32)

    def products(self, against: Floats) -> Floats:
        """A row of products for each row of `against`."""
        products = np.empty((len(self._values), len(against)), np.float32)
        for start in range(0, len(self._values), CACHED_ROWS):
            part = slice(start, start + CACHED_ROWS)
            np.matmul(self._values[part].astype(np.float32), against.T, out=products[part])
        return products.T * self._scales


def _places(words: Words) -> Rows:
    return (words >> PLACE_SHIFT & FIELD).astype(np.intp)


def _ranges(starts: Rows, sizes: Rows) -> Rows:
    """The numbers in each of these ranges, one range after another."""
    return np.arange(sizes.sum()) + np.repeat(starts - sizes.cumsum() + sizes, sizes)
