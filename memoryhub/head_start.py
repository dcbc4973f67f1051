"""Has an idle server embed a recall's query at once, while Django is still checking the request.

Embedding is the longest step of a recall, and needs nothing but the query. It is for a local embedder only: the
tenant's policy has not yet masked this text, so it must not leave the process. A recall uses the vector only if the
query that it comes to embed is the same.
"""

import json
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from typing import Any, TypeVar

from memories.providers.embedder import loaded_embedder
from memories.providers.embedder.local import LocalEmbedder
from memories.recall.query_vector import QueryVector, expect_query

LONGEST_BODY = 4096
KEYS = 256

T = TypeVar("T")


class HeadStart:
    """Only a key that was accepted lately gets one, so that a stranger cannot make the server embed anything."""

    def __init__(self, answering: Executor) -> None:
        self._answering, self._embedding = answering, ThreadPoolExecutor(2, "head-start")
        self._accepted: deque[int] = deque(maxlen=KEYS)

    def give(self, environ: Mapping[str, Any], body: bytes, answer: Callable[[], T]) -> Future[T] | None:
        """Have `answer` called while the query is embedded. None means no head start, and that nothing was begun."""
        embedder = loaded_embedder()
        if len(body) > LONGEST_BODY or _key(environ) not in self._accepted or not isinstance(embedder, LocalEmbedder):
            return None
        if not (query := _query_in(body)):
            return None
        answered: Future[T] = Future()
        vector: Future[QueryVector] = Future()
        context = copy_context()

        # One thread wakes the other. Woken together, while the event loop still has a core, they often share one.
        def lead() -> None:
            try:
                embed = context.run(expect_query, embedder, query, vector)
            finally:
                self._answering.submit(_settle, answered, partial(context.run, answer))
            _settle(vector, embed)

        self._embedding.submit(lead)
        return answered

    def note(self, environ: Mapping[str, Any], status: int) -> None:
        key = _key(environ)
        if status == 200 and key not in self._accepted:
            self._accepted.append(key)
        elif status != 200 and key in self._accepted:
            self._accepted.remove(key)


def _key(environ: Mapping[str, Any]) -> int:
    """Python salts this hash anew in each process."""
    return hash(environ.get("HTTP_AUTHORIZATION"))


def _query_in(body: bytes) -> str | None:
    with suppress(ValueError, RecursionError, AttributeError):  # the view says what is wrong with it
        query = json.loads(body).get("query")
        if query.strip() and query.encode():
            return query
    return None


def _settle(future: Future[T], work: Callable[[], T]) -> None:
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)
