"""Vectors for comparing sentences, on one scale whichever embedder is in use."""

from collections.abc import Iterable
from functools import cache

import numpy as np
from django.db import connection

from memories.providers.embedder import Embedder, EmbedderUnavailable, get_embedder
from memories.providers.embedder.base import unit_rows
from memories.store.vectors import Floats

# What these have in common, every chat has. Taken out, unrelated sentences score about 0 with any embedder.
_BACKGROUND = (
    *("I went there yesterday.", "That sounds good to me.", "Could you help me with something?", "My plan is simple."),
    *("You should give it a try.", "The report is on the table.", "We like the blue one.", "It rains a lot in spring."),
    *(
        "我昨天去过那里。",
        "这个主意不错。",
        "你能帮我一个忙吗？",
        "建议先看一下说明。",
        "我们一般周末出门。",
        "好的，明白了。",
    ),
)
LONGEST = 400


class Meaning:
    """Embeds each text once. `model` is empty, and nothing has a vector, in a transaction or with no embedder."""

    def __init__(self) -> None:
        self._embedder = None if connection.in_atomic_block else get_embedder()
        self._vectors: dict[str, Floats] = {}

    @property
    def model(self) -> str:
        return self._embedder.model_id if self._embedder else ""

    def of(self, texts: Iterable[str]) -> Floats | None:
        """A unit row for each text."""
        wanted = [text[:LONGEST] for text in texts]
        if self._embedder is None or not wanted:
            return None
        if new := [text for text in dict.fromkeys(wanted) if text not in self._vectors]:
            try:
                rows = unit_rows(self._embedder.embed(new) - _centre(self._embedder))
            except EmbedderUnavailable:
                self._embedder = None
                return None
            self._vectors.update(zip(new, rows, strict=True))
        return np.stack([self._vectors[text] for text in wanted])


def centred(embedder: Embedder, rows: Floats) -> Floats | None:
    """The embedder's stored vectors, on the same scale."""
    try:
        return unit_rows(rows - _centre(embedder))
    except EmbedderUnavailable:
        return None


@cache
def _centre(embedder: Embedder) -> Floats:
    return embedder.embed(_BACKGROUND).mean(axis=0)
