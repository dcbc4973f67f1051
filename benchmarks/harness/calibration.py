"""Fits the odds that an entry bears on a query, and sets them so that off-topic queries are left empty."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from benchmarks.harness.offline import Held
from benchmarks.sets import Person
from benchmarks.sets.written import off_topic_questions
from memories.recall.hops import best_rows
from memories.recall.scores import ODDS, RELEVANT, grounds
from memories.recall.weights import Weights

# A little over the 95% that unseen queries should get.
LEFT_EMPTY = 0.96
PENALTIES = {"topic": 0.02, "typical": 0.05, "coverage": 0.2, "size": 0.2, "about_self": 1, "names_speaker": 1}
# `personal` was fitted on these same personal questions, so it looks surer here than it is.
PENALTIES["personal"] = 12
ROWS, STEPS, OFF_TOPIC = 105, 12, 25


def fit_odds(pools: Sequence[tuple[Person, Held]], weights: Weights) -> dict[str, float]:
    """Logistic regression: each question's best evidence against each off-topic query's best entry."""
    cases = [case for person, held in pools for case in _cases(person, held, weights)]
    values, bears = np.array([[*row, 1] for row, _ in cases]), np.array([label for _, label in cases])
    fitted, penalty = np.zeros(values.shape[1]), np.diag([*PENALTIES.values(), 1e-3])
    for _ in range(STEPS):
        chances = 1 / (1 + np.exp(-values @ fitted))
        curvature = (values.T * chances * (1 - chances)) @ values + penalty
        fitted -= np.linalg.solve(curvature, values.T @ (chances - bears) + penalty @ fitted)
    fitted[-1] += math.log(RELEVANT / (1 - RELEVANT)) - np.quantile(values[~bears] @ fitted, LEFT_EMPTY)
    return dict(zip([*PENALTIES, "offset"], fitted.round(3).tolist(), strict=True))


def _cases(person: Person, held: Held, weights: Weights) -> Iterator[tuple[list[float], bool]]:
    asked = [(each.text, each.evidence) for each in person.questions[::2]]
    asked += [(text, frozenset()) for text in [*person.off_topic, *off_topic_questions(person, "odds", OFF_TOPIC)]]
    for text, evidence in asked:
        ranking = held.rank(text, weights)
        rows = best_rows(ranking.total, ROWS)
        rows = rows[[not evidence or not evidence.isdisjoint(held.labels[row]) for row in rows]]
        if len(rows):
            found = grounds(ranking, rows)
            best = np.argmax(ODDS["topic"] * found["topic"] + ODDS["coverage"] * found["coverage"])
            yield [float(np.broadcast_to(found[name], len(rows))[best]) for name in PENALTIES], bool(evidence)
