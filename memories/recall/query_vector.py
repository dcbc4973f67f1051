"""Embeds a query on another thread, while the caller's thread reads the index. A busy server has no use for that."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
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


# Both are set in a context that ends with its request.
_ahead: ContextVar[tuple[Embedder, str, Future[QueryVector]] | None] = ContextVar("ahead", default=None)
in_turn: ContextVar[bool] = ContextVar("in_turn", default=False)
"""Whether to embed on the caller's own thread: every core has work, so another thread would only add its cost."""


def expect_query(embedder: Embedder, query: str, vector: Future[QueryVector]) -> Callable[[], QueryVector]:
    """If this context asks for this query, it waits for `vector`. The caller fills that in with the function given."""
    embed = _prepare(embedder, query)
    _ahead.set((embedder, query, vector))
    return embed


def start_embedding(embedder: Embedder, query: str, hint: str = "") -> Future[QueryVector]:
    ahead = _ahead.get()
    begun = ahead[2] if ahead and ahead[:2] == (embedder, query) else None
    if begun and not hint.strip():
        return begun
    embed = _prepare(embedder, query, hint, begun)
    if not in_turn.get():
        return _threads.submit(embed)
    done: Future[QueryVector] = Future()
    done.set_result(embed())
    return done


def embed_query(embedder: Embedder, query: str, hint: str = "") -> QueryVector:
    return _prepare(embedder, query, hint)()


def _prepare(
    embedder: Embedder, query: str, hint: str = "", begun: Future[QueryVector] | None = None
) -> Callable[[], QueryVector]:
    """A query longer than the model reads is taken as the mean of its first and last chunks."""
    started = time.perf_counter()
    chunks = embedder.split(abridge(query)) or [query]
    weights = dict.fromkeys(embedder.split(abridge(hint))[-1:], HINT_WEIGHT) if hint.strip() else {}
    weights |= {chunks[0]: 1.0, chunks[-1]: 1.0}
    known = begun if len(chunks) == 1 and len(weights) == 2 else None
    embed = embedder.prepare_queries(list(weights)[:1] if known else list(weights))

    def finish() -> QueryVector:
        try:
            rows = embed()
            if known:
                rows = np.array([*rows, known.result().vector], np.float32)
            [vector] = rows if len(rows) == 1 else unit_rows(np.array([list(weights.values())], np.float32) @ rows)
            topic = topic_of(embedder, vector)
        except EmbedderUnavailable:
            vector = topic = None
        return QueryVector(vector, topic, (time.perf_counter() - started) * 1000)

    return finish
