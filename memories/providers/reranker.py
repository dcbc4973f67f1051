"""A cross-encoder that reads a query and a text together. It is fetched and loaded the first time it is asked for."""

import logging
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from memories.providers.embedder import EmbedderUnavailable
from memories.providers.embedder.local import THREADS, LocalEmbedder, ensure_prepared
from memories.providers.embedder.manifest import HEAD_FILE, is_prepared

logger = logging.getLogger(__name__)

DEFAULT_MODEL = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
OFF = "none"
QUERY_TOKENS, TEXT_TOKENS = 64, 192
RETRY_SECONDS = 300


class Reranker(LocalEmbedder):
    """An XLM-RoBERTa or RoBERTa sequence classifier: the embedder's encoder, with a small head on its first token."""

    def __init__(self, model: str, cache: Path) -> None:
        super().__init__(model, cache)
        head = ensure_prepared(model, cache) / HEAD_FILE
        self._head = dict(np.load(head)) if head.exists() else {}
        if "classifier.out_proj.weight" not in self._head:
            raise EmbedderUnavailable("it is not a RoBERTa-style cross-encoder with safetensors weights")

    def judge(self, query: str, texts: Sequence[str]) -> NDArray[np.float32]:
        """The log odds that each text answers the query."""
        asked = self._tokenizer.ids(query, QUERY_TOKENS)
        pairs = [[*asked, asked[-1], *self._tokenizer.ids(text, TEXT_TOKENS)[1:]] for text in texts]
        with ThreadPoolExecutor(THREADS) as pool:
            first = np.stack(list(pool.map(self._first_token, pairs)))
        hidden = np.tanh(first @ self._head["classifier.dense.weight"].T + self._head["classifier.dense.bias"])
        return hidden @ self._head["classifier.out_proj.weight"][0] + self._head["classifier.out_proj.bias"][0]

    def _first_token(self, ids: list[int]) -> NDArray[np.float32]:
        return self._graph.run({"input_ids": np.array([ids], np.int64)})[0, 0]


_loaded: dict[str, Reranker] = {}
_tried_at: dict[str, float] = {}
_lock = threading.Lock()


def get_reranker(*, wait: bool = False) -> Reranker | None:
    """None while it is being fetched or cannot be had. Only with `wait` does it block on the download."""
    model, cache = settings.MEMORYHUB_RERANK_MODEL or DEFAULT_MODEL, settings.MEMORYHUB_CACHE
    with _lock:
        if model != OFF and model not in _loaded and time.monotonic() >= _tried_at.get(model, -np.inf) + RETRY_SECONDS:
            _tried_at[model] = time.monotonic()
            if wait or is_prepared(model, cache):
                _load(model, cache)
            else:
                threading.Thread(target=_load, args=(model, cache), name="reranker", daemon=True).start()
    return _loaded.get(model)


def _load(model: str, cache: Path) -> None:
    try:
        _loaded[model] = Reranker(model, cache)
    except (EmbedderUnavailable, OSError) as error:
        logger.warning("The reranker %s is unavailable (%s); recall goes on without it.", model, error)
