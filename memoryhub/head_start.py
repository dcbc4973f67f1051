"""Has an idle server embed a recall's query at once, while Django is still checking the request.

Embedding is the longest step of a recall, and needs nothing but the query. It is for a local embedder only: the
tenant's policy has not yet masked this text, so it must not leave the process. A recall uses the vector only if the
query that it comes to embed is the same.
"""

import json
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from memories.providers.embedder import loaded_embedder
from memories.providers.embedder.local import LocalEmbedder
from memories.recall.query_vector import embed_ahead

LONGEST_BODY = 4096
KEYS = 256


class HeadStart:
    """Only a key that was accepted lately gets one, so that a stranger cannot make the server embed anything."""

    def __init__(self) -> None:
        self._accepted: deque[int] = deque(maxlen=KEYS)

    def give(self, environ: Mapping[str, Any], body: bytes) -> None:
        """Call it in the context that the request will run in."""
        embedder = loaded_embedder()
        if len(body) <= LONGEST_BODY and _key(environ) in self._accepted and isinstance(embedder, LocalEmbedder):
            with suppress(ValueError, RecursionError, AttributeError):  # the view says what is wrong with it
                query = json.loads(body).get("query")
                if query.strip() and query.encode():
                    embed_ahead(embedder, query)

    def note(self, environ: Mapping[str, Any], status: int) -> None:
        key = _key(environ)
        if status == 200 and key not in self._accepted:
            self._accepted.append(key)
        elif status != 200 and key in self._accepted:
            self._accepted.remove(key)


def _key(environ: Mapping[str, Any]) -> int:
    """Python salts this hash anew in each process."""
    return hash(environ.get("HTTP_AUTHORIZATION"))
