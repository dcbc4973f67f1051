"""Starts to embed a recall's query while its key is being checked. docs/benchmarks.md says what that saves."""

from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import contextmanager, suppress

from django.http import HttpRequest

from memories.providers.embedder import loaded_embedder
from memories.providers.embedder.local import LocalEmbedder
from memories.recall.query_vector import start_embedding
from memories.recall.ranking import Embedding
from memoryhub.api.json import parse_json
from tenants.errors import Refusal

# These bound the work that is done for a request which may yet be refused.
MAX_BYTES, MAX_CHARACTERS = 4096, 300


@contextmanager
def head_start(request: HttpRequest) -> Iterator[Embedding | None]:
    """The tenant's policy has not screened the query yet, so only a model in this process may read it."""
    embedder = loaded_embedder()
    if not (isinstance(embedder, LocalEmbedder) and (query := _short_query(request))):
        yield None
        return
    begun = Embedding(embedder, [query, ""], start_embedding(embedder, query))
    try:
        yield begun
    finally:
        wait([begun.pending])  # or refused requests could queue up work without bound


def _short_query(request: HttpRequest) -> str:
    """Empty unless the client has lately shown valid credentials. The view tells of any fault in the body."""
    is_identified = getattr(request, "scope", {}).get("memoryhub.identified")
    if is_identified and int(request.META.get("CONTENT_LENGTH") or 0) <= MAX_BYTES:
        with suppress(Refusal):
            match parse_json(request.body):
                case {"query": str(query)} if len(query) <= MAX_CHARACTERS and query.isprintable():
                    return query if query.strip() else ""
    return ""
