"""The record of a local model that is ready to load: where it lies in the cache, and how to run it."""

import hashlib
import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path

MANIFEST_FILE = "manifest.json"
HEAD_FILE = "classifier.npz"
# Where the word table lies among the weights. The file only saves memory, and may be missing.
WORDS_FILE = "words.json"


@dataclass(frozen=True)
class Manifest:
    model_id: str
    graph: str  # the name of the ONNX file beside the manifest
    pooling: str  # mean, cls or last
    max_tokens: int
    query_prefix: str
    document_prefix: str

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        return cls(**json.loads((folder / MANIFEST_FILE).read_text()))

    def write(self, folder: Path) -> None:
        (folder / MANIFEST_FILE).write_text(json.dumps(asdict(self), indent=2))


def local_folder(model: str) -> Path | None:
    """The folder that `model` names, or None for the name of a model on the Hugging Face Hub."""
    path = Path(model).expanduser()
    return path.resolve() if model.startswith(("/", ".", "~")) or path.is_dir() else None


def prepared_dir(model: str, cache: Path) -> Path:
    """Where the model is kept once prepared. A folder whose files change is prepared afresh."""
    identity = model
    if folder := local_folder(model):
        files = sorted(path for pattern in ("*", "*/*") for path in folder.glob(pattern) if path.is_file())
        identity = repr([(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files])
    name = re.sub(r"[^\w.-]", "_", Path(model).name)[:60]
    return cache / "models" / f"{name}-{hashlib.sha256(identity.encode()).hexdigest()[:12]}"


def is_prepared(model: str, cache: Path) -> bool:
    return (prepared_dir(model, cache) / MANIFEST_FILE).exists()
