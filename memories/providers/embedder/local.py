"""An embedder that runs an ONNX model in this process. It needs no Django."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from memories.providers.child import run_module
from memories.providers.cores import usable_cores
from memories.providers.embedder.base import Embedder, EmbedderUnavailable, unit_rows
from memories.providers.embedder.graph import Graph
from memories.providers.embedder.manifest import Manifest, is_prepared, prepared_dir
from memories.providers.embedder.tokenizer import load_tokenizer
from memories.providers.embedder.words import WordTable

THREADS = min(usable_cores(), 4)
PROBE = "A probe of some length, to try the model with."

Inputs = dict[str, NDArray[np.int64]]


def ensure_prepared(model: str, cache: Path) -> Path:
    """The folder of a model that is ready to load. Only the first call for a model needs the network."""
    folder = prepared_dir(model, cache)
    if not is_prepared(model, cache):
        cause = run_module("memories.providers.embedder.prepare", model, str(cache))
        if not is_prepared(model, cache):
            raise EmbedderUnavailable(cause)
    return folder


class LocalEmbedder(Embedder):
    """`model` is a name on the Hugging Face Hub, or a folder."""

    def __init__(self, model: str, cache: Path) -> None:
        folder = ensure_prepared(model, cache)
        try:
            self._manifest = Manifest.read(folder)
            self._tokenizer = load_tokenizer(folder)
            self._words = WordTable.find(folder)
            self._graph = Graph(folder / self._manifest.graph, self._words)
            self.dimensions = len(self._run(self._read(PROBE)))
        except Exception as error:  # these libraries' errors share no base class
            raise EmbedderUnavailable(f"its files cannot be loaded: delete {folder} to prepare it again") from error
        self.model_id = self._manifest.model_id
        self._markers = len(self._tokenizer.ids(""))
        self.max_tokens = self._manifest.max_tokens - len(self._tokenizer.ids(self._manifest.document_prefix))

    def count_tokens(self, text: str) -> int:
        return len(self._tokenizer.ids(text)) - self._markers

    def prepare_queries(self, texts: Sequence[str]) -> Callable[[], NDArray[np.float32]]:
        inputs = [self._read(self._manifest.query_prefix + text) for text in texts]
        return lambda: unit_rows(np.array([self._run(each) for each in inputs]))

    def _vectors(self, texts: Sequence[str], query: bool) -> NDArray[np.float32]:
        prefix = self._manifest.query_prefix if query else self._manifest.document_prefix
        inputs = [self._read(prefix + text) for text in texts]
        if len(texts) <= THREADS:
            return np.array([self._run(each) for each in inputs])
        # Each text runs alone: in a padded batch, int8 output would shift with the other texts.
        with ThreadPoolExecutor(THREADS) as pool:
            return np.array(list(pool.map(self._run, inputs)))

    def _read(self, text: str) -> Inputs:
        ids = self._tokenizer.ids(text, self._manifest.max_tokens)
        known = {
            "input_ids": ids,
            "attention_mask": [1] * len(ids),
            "token_type_ids": [0] * len(ids),
            "position_ids": range(len(ids)),
        }
        return {name: np.array([known[name]], np.int64) for name in self._graph.inputs}

    def _run(self, inputs: Inputs) -> NDArray[np.float32]:
        hidden = self._graph.run(inputs)[0].astype(np.float32, copy=False)
        if hidden.ndim == 1:  # the graph pools by itself
            return hidden
        if self._manifest.pooling == "mean":
            return hidden.mean(axis=0)
        return hidden[0 if self._manifest.pooling == "cls" else -1]
