"""Fits the query adapter by ridge regression on the default embedder's vectors."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from benchmarks.sets.written import general_questions, personal_questions, read_topics
from memories.providers.embedder import Embedder
from memories.providers.embedder.base import unit_rows
from memories.recall.adapter import ADAPTER_FILE, adapter_for
from memories.store.vectors import Floats

PENALTY = 1.5
# Ridge regression shrinks what it predicts, and this makes up for it.
STRENGTH = 1.5


def write_adapter(embedder: Embedder, more_questions: Sequence[str]) -> None:
    topics = read_topics()
    asked = [question for questions, _ in topics for question in questions]
    questions, said = embedder.embed(asked), [embedder.embed(statements) for _, statements in topics]
    centres = np.array([each.mean(axis=0) for each in said])
    targets = np.repeat(unit_rows(centres - centres.mean(axis=0)), [len(each) for each, _ in topics], axis=0)
    answers = STRENGTH * _ridge(questions, targets, np.ones(len(asked)))

    own, general = [*asked, *personal_questions(), *more_questions], general_questions("adapter")
    signs = np.repeat([1.0, -1.0], [len(own), len(general)])
    balanced = np.where(signs > 0, len(general) / len(own), 1)
    personal = _ridge(embedder.embed([*own, *general]), signs[:, None], balanced)[:, 0]
    numbers = np.arange(len(topics), dtype=np.int16)
    np.savez_compressed(
        ADAPTER_FILE,
        answers=answers.astype(np.float16),
        personal=personal.astype(np.float16),
        mean_question=questions.mean(axis=0),
        questions=_directions(questions),
        statements=_directions(np.vstack(said)),
        question_matters=numbers.repeat([len(each) for each, _ in topics]),
        statement_matters=numbers.repeat([len(each) for each in said]),
    )
    adapter_for.cache_clear()


def _directions(rows: Floats) -> NDArray[np.int8]:
    """From their mean, rounded to a few levels, which moves a cosine by about 0.004 and halves the file."""
    rows = rows - rows.mean(axis=0)
    return np.rint(rows / np.abs(rows).max(axis=1, keepdims=True) * 15).astype(np.int8)


def _ridge(inputs: Floats, targets: Floats, weights: Floats) -> Floats:
    """The coefficients, with the constant term as their last row."""
    middle, level = np.average(inputs, 0, weights), np.average(targets, 0, weights)
    centred = inputs - middle
    weighted = centred.T * weights
    slopes = np.linalg.solve(weighted @ centred + PENALTY * np.eye(len(middle)), weighted @ (targets - level))
    return np.vstack([slopes, level - middle @ slopes])
