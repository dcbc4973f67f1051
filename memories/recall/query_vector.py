"""Embeds a query on another thread, while the caller's thread reads the index. A busy server has no use for that."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import islice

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


def expect_query(embedder: Embedder, query: str, vector: Future[QueryVector]) -> None:
    """If this context asks for this query, it waits for `vector`, which the caller must see filled in."""
    _ahead.set((embedder, query, vector))


def start_embedding(embedder: Embedder, query: str, hint: str = "") -> Future[QueryVector]:
    ahead = _ahead.get()
    begun = ahead[2] if ahead and ahead[:2] == (embedder, query) else None
    if begun and not hint.strip():
        return begun
    embed = prepare_query(embedder, query, hint, begun)
    if not in_turn.get():
        return _threads.submit(embed)
    done: Future[QueryVector] = Future()
    done.set_result(embed())
    return done


def embed_query(embedder: Embedder, query: str, hint: str = "") -> QueryVector:
    return prepare_query(embedder, query, hint)()


def embed_together(embedder: Embedder, queries: Sequence[str]) -> list[QueryVector]:
    """What `embed_query` gives for each, and sooner. Each is charged an equal share of the time."""
    started = time.perf_counter()
    readings = [_weighted_chunks(embedder, query) for query in queries]
    rows = iter(embedder.prepare_queries([text for weights in readings for text in weights])())
    mixed = [_mix(embedder, np.array(list(islice(rows, len(weights)))), weights) for weights in readings]
    share = (time.perf_counter() - started) * 1000 / len(queries)
    return [QueryVector(vector, topic, share) for vector, topic in mixed]


def prepare_query(
    embedder: Embedder, query: str, hint: str = "", begun: Future[QueryVector] | None = None
) -> Callable[[], QueryVector]:
    """`embed_query` in two steps, of which the second needs little of the interpreter."""
    started = time.perf_counter()
    weights = _weighted_chunks(embedder, query, hint)
    known = begun if list(weights.values()) == [HINT_WEIGHT, 1.0] else None
    embed = embedder.prepare_queries(list(weights)[:1] if known else list(weights))

    def finish() -> QueryVector:
        try:
            rows = embed()
            if known:
                rows = np.array([*rows, known.result().vector], np.float32)
            vector, topic = _mix(embedder, rows, weights)
        except EmbedderUnavailable:
            return QueryVector(None, None, (time.perf_counter() - started) * 1000)
        return QueryVector(vector, topic, (time.perf_counter() - started) * 1000)

    return finish


def _weighted_chunks(embedder: Embedder, query: str, hint: str = "") -> dict[str, float]:
    """A query longer than the model reads is taken as the mean of its first and last chunks."""
    chunks = embedder.split(abridge(query)) or [query]
    weights = dict.fromkeys(embedder.split(abridge(hint))[-1:], HINT_WEIGHT) if hint.strip() else {}
    return weights | {chunks[0]: 1.0, chunks[-1]: 1.0}


def _mix(embedder: Embedder, rows: Floats, weights: dict[str, float]) -> tuple[Floats, Floats]:
    """The query's vector and its topic, from a row for each chunk."""
    [vector] = rows if len(rows) == 1 else unit_rows(np.array([list(weights.values())], np.float32) @ rows)
    return vector, topic_of(embedder, vector)
