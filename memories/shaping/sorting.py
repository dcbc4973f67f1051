"""Sorts statements into a tenant's categories and profile fields by likeness to their examples: no chat model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from memories.providers.embedder import EmbedderUnavailable
from memories.providers.embedder.base import unit_rows
from memories.shaping.policy import Shape, ShapingPolicy
from memories.store.vectors import Floats
from memories.text.key_words import key_words
from memories.text.other_people import is_about_another, names_a_role
from memories.visibility.meaning import Meaning

# A wrong field is shown as a fact about the person, so it takes more than a category does.
LEAST_FOR_CATEGORY, LEAST_FOR_FIELD = 0.45, 0.5
SHARED_WORD = 0.1
# With no embedder, so many words in common must do.
WORDS_ALONE = 2


@dataclass(frozen=True)
class Sorted:
    """Each name is "" if nothing fits. `likeness` is that of the better fit."""

    category: str = ""
    profile_field: str = ""
    likeness: float = 0.0


def sort_statements(policy: ShapingPolicy, texts: Sequence[str]) -> list[Sorted]:
    """It embeds, so call it outside any transaction."""
    if policy.is_empty or not texts:
        return [Sorted()] * len(texts)
    meaning = Meaning()
    rows = meaning.of(texts)
    found = []
    for number, text in enumerate(texts):
        words, row = key_words(text[:1000]), None if rows is None else rows[number]
        category = _best(policy.categories, words, row, meaning.model, LEAST_FOR_CATEGORY)
        field = _best(_fields_for(policy, text), words, row, meaning.model, LEAST_FOR_FIELD)
        found.append(Sorted(category[1], field[1], max(category[0], field[0])))
    return found


def _fields_for(policy: ShapingPolicy, text: str) -> list[Shape]:
    """A son's shoe size is as like the examples as the user's own. It fits only a field that speaks of such people."""
    if not is_about_another(text[:1000]):
        return policy.profile_fields
    return [one for one in policy.profile_fields if any(map(names_a_role, (one.label, one.description, *one.examples)))]


def _best(shapes: list[Shape], words: set[str], row: Floats | None, model: str, least: float) -> tuple[float, str]:
    best = max(((_likeness(shape, words, row, model), shape.name) for shape in shapes), default=(0.0, ""))
    return best if best[0] >= least else (0.0, "")


def _likeness(shape: Shape, words: set[str], row: Floats | None, model: str) -> float:
    texts = (f"{shape.label}: {shape.description}", *shape.examples)
    shared = len(words & _words(texts))
    try:
        if row is None:
            raise EmbedderUnavailable("the statement has no vector")
        examples = _vectors(model, texts)
        against = _vectors(model, tuple(shape.counter_examples)) if shape.counter_examples else None
    except EmbedderUnavailable:
        return LEAST_FOR_FIELD * (shared >= WORDS_ALONE)
    if against is not None and (against @ row).max() >= (examples @ row).max():
        return 0.0
    return float(unit_rows(examples.mean(axis=0, keepdims=True))[0] @ row + SHARED_WORD * np.sqrt(min(shared, 2)))


# These keep tenants' settings, and nothing that a user said.
@lru_cache(maxsize=2000)
def _words(texts: tuple[str, ...]) -> set[str]:
    return key_words("\n".join(texts))


@lru_cache(maxsize=2000)
def _vectors(model: str, texts: tuple[str, ...]) -> Floats:
    meaning = Meaning()
    rows = meaning.of(texts)
    if rows is None or meaning.model != model:
        raise EmbedderUnavailable("the examples could not be embedded")
    return rows
