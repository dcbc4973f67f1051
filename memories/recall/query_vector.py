"""Embeds a query on another thread, while the caller's thread reads the index."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from memories.providers.embedder import Embedder, EmbedderUnavailable
from memories.providers.embedder.base import unit_rows
from memories.recall.adapter import Matter, adapter_for
from memories.recall.background import topic_of
from memories.recall.question import HINT_WEIGHT, abridge, asking_part
from memories.store.vectors import Floats

ASKED_WEIGHT = 1.5

_threads = ThreadPoolExecutor(32, "query")


@dataclass(frozen=True)
class QueryVector:
    vector: Floats | None
    """None if the embedder failed: the recall then goes on by keywords."""
    topic: Floats | None
    milliseconds: float
    personal: float = 0
    """See `Adapter.asks_of_a_life`."""
    matters: Sequence[Matter] = ()


def start_embedding(embedder: Embedder, query: str, hint: str = "") -> Future[QueryVector]:
    """The model runs without the interpreter's lock. Its thread begins when the caller next waits for the database."""
    return _threads.submit(_prepare(embedder, query, hint))


def _prepare(embedder: Embedder, query: str, hint: str) -> Callable[[], QueryVector]:
    """A query longer than the model reads is taken as the mean of its first and last chunks.

    A question among other talk is embedded alone as well.
    """
    chunks = embedder.split(text := abridge(query)) or [query]
    weights = dict.fromkeys(embedder.split(abridge(hint))[-1:], HINT_WEIGHT) if hint.strip() else {}
    weights |= {chunks[0]: 1.0, chunks[-1]: 1.0}
    if (asked := asking_part(text)) != text:
        weights[embedder.split(asked)[-1]] = ASKED_WEIGHT
    run_model = embedder.prepare_queries(list(weights))

    def embed() -> QueryVector:
        started = time.perf_counter()
        try:
            rows = run_model()
            [vector] = rows if len(rows) == 1 else unit_rows(np.array([list(weights.values())], np.float32) @ rows)
            adapter = adapter_for(embedder.model_id)
            personal, matters = (adapter.asks_of_a_life(vector), adapter.matters_of(vector)) if adapter else (0, [])
            vector = adapter.toward_answers(vector) if adapter else vector
            topic = topic_of(embedder, vector)
            return QueryVector(vector, topic, (time.perf_counter() - started) * 1000, personal, matters)
        except EmbedderUnavailable:
            return QueryVector(None, None, (time.perf_counter() - started) * 1000)

    return embed
