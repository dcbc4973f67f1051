"""Turns a question's vector toward its answers.

The default embedder was trained on paraphrases, so "What pets do I have?" lies near other talk of pets and not near
"I have two tabbies". A linear map, which `memoryhub bench fit` writes, closes some of that gap. It changes only the
query, so nothing stored depends on it.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from memories.providers.embedder import DEFAULT_MODEL
from memories.store.vectors import Floats

ADAPTER_FILE = Path(__file__).with_name("adapter.npz")


@dataclass(frozen=True)
class Adapter:
    """Each array's last row is its constant term."""

    answers: Floats
    personal: Floats

    def toward_answers(self, query: Floats) -> Floats:
        moved = query + query @ self.answers[:-1] + self.answers[-1]
        return moved / np.linalg.norm(moved)

    def asks_of_a_life(self, query: Floats) -> float:
        """From -1 for a question of general knowledge to 1 for one about somebody's own affairs."""
        return float(np.clip(query @ self.personal[:-1] + self.personal[-1], -1, 1))


@cache
def adapter_for(model_id: str) -> Adapter | None:
    if model_id != DEFAULT_MODEL:
        return None
    with np.load(ADAPTER_FILE) as arrays:
        return Adapter(**{name: values.astype(np.float32) for name, values in arrays.items()})
