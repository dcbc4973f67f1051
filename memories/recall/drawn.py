"""Ranks a memory together with the message that it was drawn from, so that one fact takes one place.

The message has the better signals: its neighbours, speaker and date. The pair is ranked by those, and whichever of
the two fits the query better goes first. The other drops back.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from memories.recall.pool import Pool
from memories.recall.signals import Signals
from memories.recall.weights import SET_BY_DESIGN
from memories.store.traits import Flag
from memories.store.vectors import Floats

DROP = 8.0
# A memory goes ahead of its message if it was drawn from all of it, or fits the query nearly as well.
NEARLY_AS_WELL = 0.4
# A message that told a fact is likelier to be asked about. Half of this makes up for its memory's lower confidence.
TOLD_A_FACT = 0.4


class Drawn:
    def __init__(self, pool: Pool, signals: Signals) -> None:
        self.size = pool.size
        self.memories = np.flatnonzero(pool.source < pool.size)
        self.messages = pool.source[self.memories]
        self.gain = self._lead(signals["meaning"]) * 0.6 + self._lead(signals["keywords_against_best"]) * 2
        self.whole = pool.has(Flag.WHOLE)[self.memories]
        self.standing = sum(self._lead(signals[name]) * SET_BY_DESIGN[name] for name in ("importance", "trust"))

    def signals(self) -> Signals:
        if not len(self.memories):
            return {}
        gain = np.zeros(self.size, np.float32)
        np.maximum.at(gain, self.messages, self.gain)
        return {"memory_fits_better": gain}

    def hidden(self, total: Floats) -> Floats:
        """The totals with these memories out of the running."""
        total = total.copy()
        total[self.memories] = total.min() - 100
        return total

    def place(self, total: Floats) -> Floats:
        best = np.full(self.size, -np.inf, np.float32)
        np.maximum.at(best, self.messages, self.gain)
        ahead = self.whole | (self.gain >= -NEARLY_AS_WELL)
        # Where several of its memories fit, the message says them all in one place.
        ahead &= np.bincount(self.messages, ahead)[self.messages] == 1
        total[self.messages] += TOLD_A_FACT
        behind_siblings = self.gain - best[self.messages]
        total[self.memories] = total[self.messages] + behind_siblings + self.standing - DROP * ~ahead
        total[self.messages[ahead]] -= DROP
        return total

    def _lead(self, values: NDArray[Any]) -> Floats:
        return values[self.memories] - values[self.messages]
