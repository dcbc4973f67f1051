"""Turns a question's vector toward its answers.

The default embedder was trained on paraphrases, so "What pets do I have?" lies near other talk of pets and not near
"I have two tabbies". A linear map closes some of that gap. One vector can't be near climbing and knitting at once, so
a question about hobbies also gets the vectors of typical answers. `memoryhub bench fit` writes both. They change only
the query, so nothing stored depends on them.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memories.providers.embedder import DEFAULT_MODEL
from memories.providers.embedder.base import unit_rows
from memories.store.vectors import Floats

ADAPTER_FILE = Path(__file__).with_name("adapter.npz")
MATTERS, LOOKED_AT, LEAST_SHARE = 4, 16, 0.05
# A known question this near to the query is as likely as not to be about the same matter.
EVEN_ODDS, SHARPNESS = 0.45, 15


class Matter(NamedTuple):
    """Something that people ask about, with the chance that this query does."""

    share: float
    answers: Floats


@dataclass(frozen=True)
class Adapter:
    """The last row of `answers` and of `personal` is the constant term."""

    answers: Floats
    personal: Floats
    # Known questions and statements, each less the mean of its kind, and the number of the matter of each.
    mean_question: Floats
    questions: NDArray[np.int8]
    statements: NDArray[np.int8]
    question_matters: NDArray[np.int16]
    statement_matters: NDArray[np.int16]

    def toward_answers(self, query: Floats) -> Floats:
        moved = query + query @ self.answers[:-1] + self.answers[-1]
        return moved / np.linalg.norm(moved)

    def asks_of_a_life(self, query: Floats) -> float:
        """From -1 for a question of general knowledge to 1 for one about somebody's own affairs."""
        return float(np.clip(query @ self.personal[:-1] + self.personal[-1], -1, 1))

    def matters_of(self, query: Floats) -> list[Matter]:
        """A matter is as near as its nearest question. Only those whose questions' mean is near are looked at."""
        means, questions, statements = self._by_matter
        asked = unit_rows(query[None] - self.mean_question)[0]
        likely = np.argpartition(means @ asked, -LOOKED_AT)[-LOOKED_AT:]
        nearness = (questions[likely] @ asked).max(axis=1)
        nearest = np.argsort(-nearness)[:MATTERS]
        odds = np.exp((nearness[nearest] - EVEN_ODDS) * SHARPNESS)
        shares = zip(likely[nearest], (odds / (odds.sum() + 1)).tolist(), strict=True)
        return [Matter(share, statements[matter]) for matter, share in shares if share >= LEAST_SHARE]

    @cached_property
    def _by_matter(self) -> tuple[Floats, Floats, list[Floats]]:
        """Each one's mean question, its questions, repeated to one number for all, and its statements."""
        questions, statements = (
            np.split(unit_rows(rows.astype(np.float32)), np.flatnonzero(np.diff(matters)) + 1)
            for rows, matters in ((self.questions, self.question_matters), (self.statements, self.statement_matters))
        )
        shape = max(own.shape for own in questions)
        means = unit_rows(np.array([own.mean(axis=0) for own in questions]))
        return means, np.array([np.resize(own, shape) for own in questions]), statements


@cache
def adapter_for(model_id: str) -> Adapter | None:
    if model_id != DEFAULT_MODEL:
        return None
    with np.load(ADAPTER_FILE) as saved:
        floats = {name: saved[name].astype(np.float32) for name in ("answers", "personal", "mean_question")}
        return Adapter(**{**saved, **floats})
