"""What each signal is worth, for turns of a dialogue and for statements that stand alone."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from memories.recall.pool import Pool
from memories.recall.signals import Signals
from memories.store.vectors import Floats

FITTED_FILE = Path(__file__).with_name("weights.json")
SET_BY_DESIGN = {
    # These tip a close call, and never outweigh a better match.
    "importance": 1.0,
    "trust": 0.8,
    "recency": 0.3,
    # Of two statements of one fact, the one that announces a change is the likelier to hold.
    "states_change": 0.3,
    # A summary touches many topics, and says less about each than its sources do.
    "summary": -3.5,
    # The labelled sets seldom ask what the assistant said, and a fit would bury it.
    "unnamed_assistant": -2.2,
    # They have too few chains of named things for this one.
    "entities": 3.0,
    # The sets of few facts are full of words that mislead, and a fit would have a shared word count against an entry.
    "keywords_among_few": -1.0,
    # An assistant's long answers are mostly evidence in those sets, and a fit would put any pasted text first.
    # `full` is the part of that which levels off.
    "long": -0.7,
    # The others are fitted without extraction. A clause fits by chance more often than its whole message does.
    "memory_fits_better": 0.5,
}


@dataclass(frozen=True)
class Weights:
    turn: dict[str, float]
    statement: dict[str, float]

    def of(self, name: str, is_turn: bool) -> float:
        return SET_BY_DESIGN.get(name) or (self.turn if is_turn else self.statement).get(name, 0.0)

    def total(self, pool: Pool, signals: Signals) -> Floats:
        if not signals:
            return np.zeros(pool.size, np.float32)
        weights = np.array([self._pairs.get(name, (0, 0)) for name in signals], np.float32).T
        as_turn, as_statement = weights @ np.array(list(signals.values()), np.float32)
        return np.where(pool.is_turn, as_turn, as_statement)

    @cached_property
    def _pairs(self) -> dict[str, tuple[float, float]]:
        names = {*SET_BY_DESIGN, *self.turn, *self.statement}
        return {name: (self.of(name, True), self.of(name, False)) for name in names}


# `memoryhub bench fit` writes the file.
FITTED = Weights(**json.loads(FITTED_FILE.read_text()))
