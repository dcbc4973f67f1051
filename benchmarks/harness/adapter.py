"""Fits the query adapter by ridge regression on the default embedder's vectors."""

from collections.abc import Sequence

import numpy as np

from benchmarks.sets.written import general_questions, read_topics
from memories.providers.embedder import Embedder
from memories.providers.embedder.base import unit_rows
from memories.recall.adapter import ADAPTER_FILE, adapter_for
from memories.store.vectors import Floats

PENALTY = 0.7
# Ridge regression shrinks what it predicts, and this makes up for it.
STRENGTH = 1.5


def write_adapter(embedder: Embedder, personal_questions: Sequence[str]) -> None:
    topics = read_topics()
    asked = [question for questions, _ in topics for question in questions]
    centres = np.array([embedder.embed(statements).mean(axis=0) for _, statements in topics])
    targets = np.repeat(unit_rows(centres - centres.mean(axis=0)), [len(each) for each, _ in topics], axis=0)
    answers = STRENGTH * _ridge(embedder.embed(asked), targets, np.ones(len(asked)))

    own, general = [*asked, *personal_questions], general_questions(fitting=True)
    signs = np.repeat([1.0, -1.0], [len(own), len(general)])
    balanced = np.where(signs > 0, len(general) / len(own), 1)
    personal = _ridge(embedder.embed([*own, *general]), signs[:, None], balanced)[:, 0]
    np.savez_compressed(ADAPTER_FILE, answers=answers.astype(np.float16), personal=personal.astype(np.float16))
    adapter_for.cache_clear()


def _ridge(inputs: Floats, targets: Floats, weights: Floats) -> Floats:
    """The coefficients, with the constant term as their last row."""
    middle, level = np.average(inputs, 0, weights), np.average(targets, 0, weights)
    centred = inputs - middle
    weighted = centred.T * weights
    slopes = np.linalg.solve(weighted @ centred + PENALTY * np.eye(len(middle)), weighted @ (targets - level))
    return np.vstack([slopes, level - middle @ slopes])
