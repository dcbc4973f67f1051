"""An embedder behind an OpenAI-compatible endpoint, of any dimension."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import openai
from numpy.typing import NDArray

from memories.providers.embedder.base import Embedder, EmbedderUnavailable

BATCH = 64
QUERY_SECONDS = 5  # a recall is waiting, and can do with keywords
DOCUMENT_SECONDS = 20
TOO_LARGE = (400, 413, 422)
SHORTEST_CUT = 64  # characters


class RemoteEmbedder(Embedder):
    """`on_failure` hears of each failure, so that callers can stop waiting on an endpoint that is down."""

    max_tokens = 480  # fits the 512 of the smallest common models

    def __init__(
        self, model: str, base_url: str, api_key: str, on_failure: Callable[[EmbedderUnavailable], None]
    ) -> None:
        self._model, self._on_failure = model, on_failure
        # The client would otherwise take OpenAI's key and account from the environment and send them to this host.
        unset: dict = {"OpenAI-Organization": openai.Omit(), "OpenAI-Project": openai.Omit()}
        self._client = openai.OpenAI(base_url=base_url, api_key=api_key or "none", default_headers=unset, max_retries=0)
        self.dimensions = self._request(["probe"], QUERY_SECONDS).shape[1]
        self.model_id = f"remote:{model}:{self.dimensions}"

    def count_tokens(self, text: str) -> int:
        """An estimate on the safe side: a token for each Chinese character, or for three Latin letters."""
        return math.ceil(len(text.encode()) / 3)

    def _vectors(self, texts: Sequence[str], query: bool) -> NDArray[np.float32]:
        inputs = [self.split(text)[0].strip() or "-" for text in texts]  # endpoints refuse empty and long inputs
        seconds = QUERY_SECONDS if query else DOCUMENT_SECONDS
        try:
            parts = [self._request(inputs[start : start + BATCH], seconds) for start in range(0, len(inputs), BATCH)]
            if any(part.shape[1] != self.dimensions for part in parts):
                raise EmbedderUnavailable("the endpoint now gives vectors of another size")
        except EmbedderUnavailable as error:
            self._on_failure(error)
            raise
        return np.concatenate(parts)

    def _request(self, inputs: list[str], seconds: float) -> NDArray[np.float32]:
        # An endpoint's error may quote the input, so neither its text nor its exception is passed on.
        try:
            reply = self._client.embeddings.create(
                model=self._model, input=inputs, encoding_format="float", timeout=seconds
            )
            rows = np.array([item.embedding for item in sorted(reply.data, key=lambda i: i.index or 0)], np.float32)
        except openai.APIStatusError as error:
            if error.status_code in TOO_LARGE and (len(inputs) > 1 or len(inputs[0]) > SHORTEST_CUT):
                return self._request_less(inputs, seconds)
            raise EmbedderUnavailable(f"the endpoint answered HTTP {error.status_code}") from None
        except openai.APIConnectionError:
            raise EmbedderUnavailable("the endpoint did not answer") from None
        except (openai.OpenAIError, AttributeError, TypeError, ValueError):
            raise EmbedderUnavailable("the endpoint's reply is not a list of embeddings") from None
        if rows.ndim != 2 or len(rows) != len(inputs) or not rows.size or not np.isfinite(rows).all():
            raise EmbedderUnavailable("the endpoint's reply does not hold one vector for each text")
        return rows

    def _request_less(self, inputs: list[str], seconds: float) -> NDArray[np.float32]:
        """Endpoints differ in how many texts, and how long a one, they take. Halve until it fits."""
        if len(inputs) == 1:
            return self._request([inputs[0][: len(inputs[0]) // 2]], seconds)
        middle = len(inputs) // 2
        return np.concatenate([self._request(inputs[:middle], seconds), self._request(inputs[middle:], seconds)])
