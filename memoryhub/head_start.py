"""Embeds a recall's query before Django has checked the request.

Embedding is the longest step of a recall, and needs nothing but the query. An idle server starts on it at once. A busy
one embeds the queries that are waiting together, which costs less than one by one.

It is for a local embedder only: the tenant's policy has not yet masked this text, so it must not leave the process.
A recall uses the vector only if the query that it comes to embed is the same.
"""

import json
import threading
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, zip_longest
from typing import Any

from memories.providers.embedder import loaded_embedder
from memories.providers.embedder.local import MOST_TOGETHER, LocalEmbedder
from memories.recall.query_vector import QueryVector, embed_query, embed_together, expect_query, prepare_query

LONGEST_BODY = 4096
KEYS = 256
# In bytes: about 50 tokens of usual text. A longer query gains little by company, and would hold the others up.
LONGEST_IN_COMPANY = 200


@dataclass(eq=False)
class Early:
    embedder: LocalEmbedder
    query: str
    key: int
    vector: Future[QueryVector] = field(default_factory=Future)

    def expect(self) -> None:
        expect_query(self.embedder, self.query, self.vector)

    def settle(self, embed: Callable[[], QueryVector]) -> None:
        try:
            self.vector.set_result(embed())
        except BaseException as error:
            self.vector.set_exception(error.with_traceback(None))  # its frames would hold the query in a cycle


class HeadStart:
    """Only a key that was accepted lately gets one, so that a stranger cannot make the server embed anything."""

    def __init__(self) -> None:
        self._embedding = ThreadPoolExecutor(2, "head-start")
        self._accepted: deque[int] = deque(maxlen=KEYS)
        self._line: deque[Early] = deque()
        self._lock = threading.Lock()

    def offer(self, environ: Mapping[str, Any], body: bytes) -> Early | None:
        """The request's query, if it may have a head start. Nothing is begun yet."""
        embedder = loaded_embedder()
        if len(body) > LONGEST_BODY or _key(environ) not in self._accepted or not isinstance(embedder, LocalEmbedder):
            return None
        query = _query_in(body)
        return Early(embedder, query, _key(environ)) if query else None

    def embed_now(self, early: Early, wake: Callable[[], Any]) -> None:
        """On a thread of its own, which first wakes the request's.

        Woken together, while the event loop still has a core, the two often share the other.
        """

        def embed() -> QueryVector:
            try:
                finish = prepare_query(early.embedder, early.query)
            finally:
                wake()
            return finish()

        self._embedding.submit(early.settle, embed)

    def line_up(self, early: Early) -> bool:
        """If it is taken, the request must call `embed_from` when its turn comes."""
        if len(early.query.encode()) > LONGEST_IN_COMPANY:
            return False
        with self._lock:
            self._line.append(early)
        return True

    def embed_from(self, first: Early) -> bool:
        """Embed this query and the next few in line, unless an earlier request has taken it along.

        False means that its key has been refused since it came, and that its vector will never be filled in.
        """
        with self._lock:
            if first not in self._line:
                return True
            self._line.remove(first)
            if first.key not in self._accepted:
                return False
            waiting = (each for each in self._line if each.embedder is first.embedder and each.key in self._accepted)
            company = [first, *islice(waiting, MOST_TOGETHER - 1)]
            for each in company[1:]:
                self._line.remove(each)
        vectors: list[QueryVector] = []
        with suppress(BaseException):  # a tokenizer's panic is no Exception. Each is tried again alone, to fail alone
            vectors = embed_together(first.embedder, [each.query for each in company])
        for each, vector in zip_longest(company, vectors):
            if vector:
                each.vector.set_result(vector)
            else:
                each.settle(partial(embed_query, each.embedder, each.query))
        return True

    def note(self, environ: Mapping[str, Any], status: int) -> None:
        key = _key(environ)
        with self._lock:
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
