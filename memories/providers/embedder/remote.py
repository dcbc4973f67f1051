"""An embedder behind an OpenAI-compatible endpoint, of any dimension."""

import math
import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memories.providers.embedder.base import Embedder, EmbedderUnavailable, TextRefused, unit_rows
from memories.providers.embedder.chunks import split_to_fit
from memories.providers.endpoint import Endpoint
from memories.providers.faults import EndpointError, Fault

BATCH = 64
QUERY_SECONDS = 5  # a recall is waiting, and can do with keywords
DOCUMENT_SECONDS = 20
SMALLEST_WINDOW = 100  # tokens
SHORTEST_CUT = 20  # tokens
_PIECE = re.compile(r"[A-Za-z]{1,4}|\S")
_CAUSES = {
    Fault.UNREACHABLE: "the endpoint did not answer",
    Fault.TIMEOUT: "the endpoint did not answer in time",
    Fault.NOT_UNDERSTOOD: "the endpoint's reply does not hold one vector for each text",
    Fault.OUT_OF_CREDIT: "the account at the provider is out of credit",
}

Rows = NDArray[np.float32]


class RemoteEmbedder(Embedder):
    """`on_failure` hears when the endpoint is down, so that callers can stop waiting on it."""

    max_tokens = 480  # fits the 512 of the smallest common models

    def __init__(self, endpoint: Endpoint, on_failure: Callable[[EmbedderUnavailable], None]) -> None:
        self._endpoint, self._on_failure, self._batch = endpoint, on_failure, BATCH
        self._client = endpoint.client(DOCUMENT_SECONDS)
        try:
            self.dimensions = self._probe().shape[1]
        except EndpointError as error:
            self._client.close()
            raise _unavailable(error) from None
        self.model_id = f"remote:{endpoint.model}:{self.dimensions}"

    def count_tokens(self, text: str) -> int:
        """An estimate: a token for each Chinese character, or for three Latin letters. Code and numbers take more."""
        return math.ceil(len(text.encode()) / 3)

    def _count_densely(self, text: str) -> int:
        """With a token for each digit and mark, since Ollama would cut a log or a table without saying so."""
        return max(self.count_tokens(text), len(_PIECE.findall(text)))

    def _vectors(self, texts: Sequence[str], query: bool) -> Rows:
        inputs = [self.split(text)[0].strip() or "-" for text in texts]  # endpoints refuse empty and long inputs
        try:
            return self._in_pieces(inputs, query, self._window if max(map(len, inputs)) > SMALLEST_WINDOW else None)
        except EndpointError as error:
            failure = _unavailable(error)
        self._on_failure(failure)
        raise failure

    @cached_property
    def _window(self) -> int:
        """Ollama cuts a text to its model's window and says nothing. Its count of a known text shows where."""
        try:
            usage = self._post(["a " * self.max_tokens], DOCUMENT_SECONDS).get("usage")
        except EndpointError as error:
            if not _may_be_the_texts(error):
                raise
            return self.max_tokens
        counted = usage.get("prompt_tokens") if isinstance(usage, dict) else None
        was_cut = isinstance(counted, int) and SMALLEST_WINDOW <= counted < self.max_tokens
        return int(counted or 0) if was_cut else self.max_tokens

    def _in_pieces(self, texts: Sequence[str], query: bool, limit: int | None) -> Rows:
        """A text of more than `limit` tokens gets the mean of its pieces' vectors."""
        pieces = [split_to_fit(text, self._count_densely, limit or self.max_tokens) for text in texts]
        rows = unit_rows(self._in_batches([piece for own in pieces for piece in own], query))
        return np.add.reduceat(rows, np.cumsum([0, *map(len, pieces[:-1])]))

    def _in_batches(self, inputs: list[str], query: bool) -> Rows:
        parts, done = [], 0
        while done < len(inputs):
            parts.append(self._batch_or_less(inputs[done : done + self._batch], query))
            done += len(parts[-1])
        return np.concatenate(parts)

    def _batch_or_less(self, inputs: list[str], query: bool) -> Rows:
        """Endpoints differ in how many texts, and how long a one, they take, and in how they say so."""
        try:
            rows = _rows(self._post(inputs, QUERY_SECONDS if query else DOCUMENT_SECONDS), len(inputs))
        except EndpointError as error:
            too_slow = error.fault is Fault.TIMEOUT and len(inputs) > 1 and not query
            if not (too_slow or _may_be_the_texts(error)):
                raise
            if error.fault not in (Fault.TOO_LONG, Fault.FILTERED):
                self._probe()  # If this fails too, the endpoint is down and the texts are not at fault.
            return self._less(inputs, query, error)
        if rows.shape[1] != self.dimensions:
            raise EndpointError(Fault.NOT_UNDERSTOOD, detail="the endpoint now gives vectors of another size")
        return rows

    def _less(self, inputs: list[str], query: bool, error: EndpointError) -> Rows:
        if len(inputs) == 1:
            tokens = self._count_densely(inputs[0])
            if error.fault is Fault.FILTERED or tokens <= SHORTEST_CUT:
                raise TextRefused(f"the endpoint refuses one text (HTTP {error.status})") from None
            return self._in_pieces(inputs, query, tokens * 2 // 3)
        half = (len(inputs) + 1) // 2
        rows = np.concatenate([self._in_batches(inputs[:half], query), self._in_batches(inputs[half:], query)])
        if error.fault in (Fault.BAD_REQUEST, Fault.TIMEOUT):
            self._batch = min(self._batch, max(half, 4))
        return rows

    def _probe(self) -> Rows:
        return _rows(self._post(["probe"], QUERY_SECONDS), 1)

    def _post(self, inputs: list[str], seconds: float) -> dict[str, Any]:
        return self._endpoint.post(self._client, "embeddings", {"input": inputs, "encoding_format": "float"}, seconds)


def _may_be_the_texts(error: EndpointError) -> bool:
    return error.fault in (Fault.TOO_LONG, Fault.FILTERED, Fault.BAD_REQUEST) or error.status == 500


def _rows(reply: dict[str, Any], count: int) -> Rows:
    try:
        items = sorted(reply["data"], key=lambda item: item.get("index") or 0)
        rows = np.array([item["embedding"] for item in items], np.float32)
    except (AttributeError, LookupError, TypeError, ValueError):
        raise EndpointError(Fault.NOT_UNDERSTOOD) from None
    if rows.ndim != 2 or len(rows) != count or not rows.size or not np.isfinite(rows).all():
        raise EndpointError(Fault.NOT_UNDERSTOOD)
    return rows


def _unavailable(error: EndpointError) -> EmbedderUnavailable:
    cause = error.detail or _CAUSES.get(error.fault, f"the endpoint answered HTTP {error.status}")
    return EmbedderUnavailable(cause, retry_after=error.retry_after)
