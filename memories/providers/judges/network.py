"""Runs one judge's graph over rows of token ids."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from memories.providers.cores import usable_cores
from memories.providers.embedder.graph import Graph
from memories.providers.judges.vocabulary import PAD, Vocabulary

Floats = NDArray[np.float32]

# In a row. Up to this length, DeBERTa has a vector of its own for every distance.
MAX_TOKENS = 128
# Enough to pay for reading the weights, and few enough to stay in the processor's cache.
TOKENS_AT_ONCE = 192
THREADS = min(usable_cores(), 4)
_HEADS = 12


class Network:
    def __init__(self, path: Path, vocabulary: Vocabulary) -> None:
        self._graph, self._vocabulary = Graph(path, None), vocabulary

    def run(self, rows: Sequence[Sequence[int]], threads: int = THREADS) -> list[Floats]:
        """For each row, the output at each of its tokens. It does not depend on the other rows."""
        groups = list(by_length([len(row) for row in rows], TOKENS_AT_ONCE))[::-1]
        with ThreadPoolExecutor(threads, "judge") as pool:
            outputs = pool.map(self._run_group, [[rows[place] for place in group] for group in groups])
            found = {place: one for pair in zip(groups, outputs, strict=True) for place, one in zip(*pair, strict=True)}
        return [found[place][: len(row)] for place, row in enumerate(rows)]

    def _run_group(self, rows: list[Sequence[int]]) -> Floats:
        length = max(map(len, rows))
        ids, places = np.array([[*row, *[PAD] * (length - len(row))] for row in rows]), np.arange(length)
        inputs = {
            "words": self._vocabulary.vectors(ids),
            "padding": np.where(ids == PAD, np.float32(-1e4), np.float32(0))[:, None, None],
            "distances": np.tile(places[:, None] - places + length, (len(rows), _HEADS, 1, 1)),
            "nearest": np.array([MAX_TOKENS - length]),
            "farthest": np.array([MAX_TOKENS + length]),
        }
        return self._graph.run(inputs)


def by_length(lengths: Sequence[int], tokens: int) -> Iterator[list[int]]:
    """The places of the rows, in groups of like length that hold at most `tokens` once padded."""
    group: list[int] = []
    for place in sorted(range(len(lengths)), key=lengths.__getitem__):
        if group and (len(group) + 1) * lengths[place] > tokens:
            yield group
            group = []
        group.append(place)
    if group:
        yield group


def pooled(scores: Floats) -> Floats:
    """The scores of a stretch of tokens. Each token's last score says how much it counts."""
    return softmax(scores[:, -1]) @ scores[:, :-1]


def softmax(scores: Floats) -> Floats:
    raised = np.exp(scores - scores.max())
    return raised / raised.sum()
