"""What the judges answer."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from memories.providers.judges.labels import (
    ALONE_SCORE,
    CHANGE_SCORE,
    LABEL_SCORES,
    LABELS,
    LASTING,
    TOPIC_SCORES,
    Label,
)
from memories.providers.judges.network import Floats, pooled, softmax
from memories.text.sentences import Span
from memories.text.topics import OTHER, TOPICS


@dataclass(frozen=True)
class Verdict:
    """Of a stretch of text. `chances` add up to 1."""

    chances: dict[Label, float]
    topic: str = OTHER
    # The chance that it tells of a change to something said before.
    change: float = 0.0
    # The chance that it is a statement of its own, and does not go on from what is before it, or answer it.
    alone: float = 1.0

    @property
    def label(self) -> Label:
        return max(self.chances, key=self.chances.__getitem__)

    @property
    def lasting(self) -> float:
        """The chance that it is worth keeping, as whatever kind."""
        return sum(self.chances[label] for label in LASTING)


@dataclass(frozen=True)
class Reading:
    """An utterance as the sentence judge has read it: each clause, with the scores of its tokens."""

    clauses: Sequence[tuple[Span, Floats]]

    def of(self, span: Span | None = None) -> Verdict:
        """The verdict on the clauses that the span touches, or on the whole utterance. It runs no model."""
        within = [
            own for clause, own in self.clauses if not span or (clause.start < span.end and span.start < clause.end)
        ]
        if not within:
            return Verdict({label: float(label is Label.SMALL_TALK) for label in LABELS})
        scores = pooled(np.concatenate(within))
        chances = dict(zip(LABELS, softmax(scores[LABEL_SCORES]).tolist(), strict=True))
        topic = TOPICS[int(scores[TOPIC_SCORES].argmax())]
        return Verdict(chances, topic, chance_of(scores[CHANGE_SCORE]), chance_of(within[0][:, ALONE_SCORE].mean()))


def chance_of(score: float) -> float:
    return float((1 + np.tanh(score / 2)) / 2)
