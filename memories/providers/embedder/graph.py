"""An ONNX graph, loaded and ready to run on any thread."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from memories.providers.child import NO_TELEMETRY
from memories.providers.embedder.words import WordTable


class Graph:
    def __init__(self, path: Path, words: WordTable | None) -> None:
        os.environ.update(NO_TELEMETRY)
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # requests run side by side, and idle helper threads spin
        options.log_severity_level = 3
        self._words = words
        if words:
            self._lent = onnxruntime.OrtValue.ortvalue_from_numpy(words.rows)  # it must outlive the session
            options.add_initializer(words.name, self._lent)
        self._session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        self.inputs: list[str] = [value.name for value in self._session.get_inputs()]

    def run(self, inputs: Mapping[str, Any]) -> Any:
        """The graph's first output."""
        outputs = self._session.run(None, inputs)
        if self._words:
            self._words.release()
        return outputs[0]
