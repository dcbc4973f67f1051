"""What every embedder offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from memories.providers.embedder.chunks import split_to_fit

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class EmbedderUnavailable(Exception):
    """The model cannot be had just now. The message names the cause and never quotes the text."""

    def __init__(self, cause: str, *, retry_after: float | None = None) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class TextRefused(EmbedderUnavailable):
    """The model works, but will not embed one of these texts."""


def unit_rows(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    return rows / np.maximum(np.sqrt((rows * rows).sum(axis=1, keepdims=True)), np.float32(1e-12))


class Embedder(ABC):
    """A loaded model. It may be used from several threads at once."""

    model_id: str  # vectors may be compared only if this is equal
    dimensions: int
    max_tokens: int  # of a text; the model does not read past them

    def embed(self, texts: Sequence[str], *, query: bool = False) -> NDArray[np.float32]:
        """One row of unit length for each text. `query` marks questions, which some models read differently."""
        if not texts:
            return np.empty((0, self.dimensions), np.float32)
        return unit_rows(self._vectors(texts, query))

    def prepare_queries(self, texts: Sequence[str]) -> Callable[[], NDArray[np.float32]]:
        """`embed` in two steps, so that a thread that is given the second need not wait for the interpreter's lock."""
        return lambda: self.embed(texts, query=True)

    def split(self, text: str) -> list[str]:
        """The text in chunks that the model reads whole, cut between sentences where possible."""
        return split_to_fit(text, self.count_tokens, self.max_tokens)

    @abstractmethod
    def count_tokens(self, text: str) -> int: ...

    @abstractmethod
    def _vectors(self, texts: Sequence[str], query: bool) -> NDArray[np.float32]: ...
