"""Embeds a query on another thread, while the caller's thread reads the index."""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from memories.providers.embedder import Embedder, EmbedderUnavailable
from memories.providers.embedder.base import unit_rows
from memories.recall.background import topic_of
from memories.recall.question import HINT_WEIGHT, abridge
from memories.store.vectors import Floats

_threads = ThreadPoolExecutor(32, "query")


@dataclass(frozen=True)
class QueryVector:
    vector: Floats | None
    """None if the embedder failed: the recall then goes on by keywords."""
    topic: Floats | None
    milliseconds: float


def start_embedding(embedder: Embedder, query: str, hint: str = "") -> Future[QueryVector]:
    return _threads.submit(embed_query, embedder, query, hint)


def embed_query(embedder: Embedder, query: str, hint: str = "") -> QueryVector:
    """A query longer than the model reads is taken as the mean of its first and last chunks."""
    started = time.perf_counter()
    chunks = embedder.split(abridge(query)) or [query]
    weights = dict.fromkeys(embedder.split(abridge(hint))[-1:], HINT_WEIGHT) if hint.strip() else {}
    weights |= {chunks[0]: 1.0, chunks[-1]: 1.0}
    try:
        rows = embedder.embed(list(weights), query=True)
        [vector] = rows if len(rows) == 1 else unit_rows(np.array([list(weights.values())], np.float32) @ rows)
        return QueryVector(vector, topic_of(embedder, vector), (time.perf_counter() - started) * 1000)
    except EmbedderUnavailable:
        return QueryVector(None, None, (time.perf_counter() - started) * 1000)
