"""An embedder that runs an ONNX model in this process. It needs no Django."""

import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from memories.providers.embedder.base import Embedder, EmbedderUnavailable, unit_rows
from memories.providers.embedder.manifest import Manifest, is_prepared, prepared_dir
from memories.providers.embedder.tokenizer import load_tokenizer

THREADS = min(os.cpu_count() or 1, 4)
NO_TELEMETRY = {"ORT_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}


def ensure_prepared(model: str, cache: Path) -> Path:
    """The folder of a model that is ready to load. Only the first call for a model needs the network."""
    if not is_prepared(model, cache):
        command = [sys.executable, "-P", "-m", "memories.providers.embedder.prepare", model, str(cache)]
        environment = os.environ | NO_TELEMETRY | {"PYTHONPATH": os.pathsep.join(sys.path)}
        pipe = subprocess.PIPE
        with subprocess.Popen(command, env=environment, stdin=pipe, stdout=pipe, text=True) as child:
            cause = child.stdout.read().strip() if child.stdout else ""
            child.wait()
        if not is_prepared(model, cache):
            raise EmbedderUnavailable(cause or f"preparing it ended with exit code {child.returncode}")
    return prepared_dir(model, cache)


class LocalEmbedder(Embedder):
    """`model` is a name on the Hugging Face Hub, or a folder."""

    def __init__(self, model: str, cache: Path) -> None:
        folder = ensure_prepared(model, cache)
        os.environ.update(NO_TELEMETRY)
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # requests run side by side, and idle helper threads spin
        options.log_severity_level = 3
        try:
            self._manifest = Manifest.read(folder)
            self._tokenizer = load_tokenizer(folder)
            graph = folder / self._manifest.graph
            self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
            self._inputs = [value.name for value in self._session.get_inputs()]
            self.dimensions = len(self._run(self._read("probe")))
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
        # One text a run: int8 output shifts with its batch-mates, and a batch is no faster.
        prefix = self._manifest.query_prefix if query else self._manifest.document_prefix
        inputs = [self._read(prefix + text) for text in texts]
        if len(texts) <= THREADS:
            return np.stack([self._run(each) for each in inputs])
        with ThreadPoolExecutor(THREADS) as pool:
            return np.stack(list(pool.map(self._run, inputs)))

    def _read(self, text: str) -> dict[str, NDArray[np.int64]]:
        ids = self._tokenizer.ids(text, self._manifest.max_tokens)
        known = {
            "input_ids": ids,
            "attention_mask": [1] * len(ids),
            "token_type_ids": [0] * len(ids),
            "position_ids": range(len(ids)),
        }
        return {name: np.array([known[name]], np.int64) for name in self._inputs}

    def _run(self, inputs: dict[str, NDArray[np.int64]]) -> NDArray[np.float32]:
        hidden = self._session.run(None, inputs)[0][0].astype(np.float32)
        if hidden.ndim == 1:  # the graph pools by itself
            return hidden
        if self._manifest.pooling == "mean":
            return hidden.mean(axis=0)
        return hidden[0 if self._manifest.pooling == "cls" else -1]
