"""Listwise softmax regression by Newton's method.

A signal has a weight that turns and statements share, and a smaller one for each. So where a set never shows a signal
on one of the two, that one borrows the other's weight.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

PENALTY = 1.5
# How far the two may differ, as a share of the variance of what they have in common.
OWN = 0.3
STEPS = 20


@dataclass(frozen=True)
class Example:
    """One question's candidates."""

    signals: dict[str, Floats]
    is_turn: NDArray[np.bool_]
    right: NDArray[np.bool_]
    weight: float


def fit_softmax(examples: Sequence[Example], fixed: Mapping[str, float]) -> tuple[dict[str, float], dict[str, float]]:
    """The weights for turns and for statements. Those in `fixed` count as given."""
    names = sorted({name for example in examples for name in example.signals} - set(fixed))
    features, offsets, targets = _arrays(examples, names, fixed)
    alike = np.eye(len(names))
    penalty = PENALTY * np.linalg.inv(np.block([[(1 + OWN) * alike, alike], [alike, (1 + OWN) * alike]]))
    weights = _minimise(features, offsets, targets, penalty).round(3).tolist()
    return dict(zip(names, weights, strict=False)), dict(zip(names, weights[len(names) :], strict=True))


def _arrays(examples: Sequence[Example], names: list[str], fixed: Mapping[str, float]) -> tuple[Floats, Floats, Floats]:
    shape = len(examples), max(len(example.right) for example in examples)
    features = np.zeros((*shape, 2 * len(names)), np.float32)
    offsets, targets = np.full(shape, -1e4, np.float32), np.zeros(shape, np.float32)
    for index, example in enumerate(examples):
        size, turn = len(example.right), example.is_turn[:, None]
        values = np.stack([example.signals.get(name, np.zeros(size, np.float32)) for name in names], axis=1)
        features[index, :size] = np.hstack([values * turn, values * ~turn])
        offsets[index, :size] = sum(weight * example.signals.get(name, 0) for name, weight in fixed.items())
        targets[index, :size] = example.weight * example.right / example.right.sum()
    return features, offsets, targets


def _minimise(features: Floats, offsets: Floats, targets: Floats, penalty: NDArray[np.float64]) -> NDArray[np.float64]:
    flat, mass = features.reshape(-1, features.shape[2]), targets.sum(axis=1, keepdims=True)

    def evaluate(weights: NDArray[np.float64]) -> tuple[float, Floats]:
        logits = (flat @ weights.astype(np.float32)).reshape(offsets.shape) + offsets
        logits -= logits.max(axis=1, keepdims=True)
        logits -= np.log(np.exp(logits).sum(axis=1, keepdims=True))
        return float(weights @ penalty @ weights / 2 - (targets * logits).sum()), np.exp(logits.clip(min=-30))

    weights = np.zeros(len(penalty))
    loss, chances = evaluate(weights)
    for _ in range(STEPS):
        expected = np.einsum("qc,qcf->qf", chances, features)
        gradient = (chances * mass - targets).ravel() @ flat + penalty @ weights
        scaled = flat * np.sqrt(chances * mass).reshape(-1, 1)
        step = np.linalg.solve(scaled.T @ scaled - (expected * mass).T @ expected + penalty, gradient)
        while (tried := evaluate(weights - step))[0] > loss and np.abs(step).max() > 1e-6:
            step /= 2
        weights, gained, (loss, chances) = weights - step, loss - tried[0], tried
        if gained < 0.05:
            break
    return weights
