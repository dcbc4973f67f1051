"""Makes a model from the Hugging Face Hub or a folder ready to load, once.

This runs as a process of its own, which takes the gigabyte that conversion needs away with it when it ends.
"""

import fcntl
import hashlib
import json
import shutil
import sys
from pathlib import Path
from typing import Any

from memories.providers.child import run_for_parent
from memories.providers.embedder.base import DEFAULT_MODEL, EmbedderUnavailable
from memories.providers.embedder.manifest import (
    Manifest,
    is_prepared,
    local_folder,
    prepared_dir,
)
from memories.providers.embedder.tokenizer import JSON_FILE, SENTENCEPIECE_FILE, JsonTokenizer, XlmTokenizer

SAFETENSORS = "model.safetensors"
PUBLISHED_GRAPHS = ("onnx/model_quantized.onnx", "onnx/model_quint8_avx2.onnx", "onnx/model.onnx", "model.onnx")
SMALL_FILES = (
    "config.json",
    "config_sentence_transformers.json",
    "modules.json",
    "sentence_bert_config.json",
    "1_Pooling/config.json",
    JSON_FILE,
    SENTENCEPIECE_FILE,
)
MAX_TOKENS = 512  # a longer window is slow on a CPU, and blurs the facts in it
TOKENIZER_PROBE = "The Fridays' report, v2.1: 客户预算为 100 万。ＸＫ－２２０ Größe"


def prepare(model: str, cache: Path) -> None:
    target = prepared_dir(model, cache)
    target.parent.mkdir(parents=True, exist_ok=True)
    with Path(f"{target}.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not is_prepared(model, cache):
            _make(model, target)


def _make(model: str, target: Path) -> None:
    downloads, draft = Path(f"{target}.download"), Path(f"{target}.new")
    source = local_folder(model) or _download(model, downloads)
    for stale in (draft, target):
        shutil.rmtree(stale, ignore_errors=True)
    try:
        draft.mkdir()
        _convert(model, source, draft)
        draft.rename(target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    shutil.rmtree(downloads, ignore_errors=True)


def _weights_file(model: str, files: set[str]) -> str:
    # The default is always built here, so that every installation has the vectors that recall was tuned on.
    choices = (SAFETENSORS,) if model == DEFAULT_MODEL else (*PUBLISHED_GRAPHS, SAFETENSORS)
    found = next((name for name in choices if name in files), None)
    if found is None or JSON_FILE not in files:
        raise EmbedderUnavailable(f"it needs {JSON_FILE}, and {SAFETENSORS} or onnx/model.onnx")
    return found


def _download(model: str, folder: Path) -> Path:
    import huggingface_hub

    info = huggingface_hub.model_info(model, timeout=10)
    files = {file.rfilename for file in info.siblings or ()}
    weights = _weights_file(model, files)
    print(f"Fetching the model {model} (first use only)...", file=sys.stderr)
    for name in sorted(name for name in files if name in SMALL_FILES):
        with huggingface_hub.utils.disable_progress_bars():
            huggingface_hub.hf_hub_download(model, name, local_dir=folder)
    for name in sorted(name for name in files if name.startswith(weights)):  # a large graph has its data beside it
        huggingface_hub.hf_hub_download(model, name, local_dir=folder)
    return folder


def _convert(model: str, source: Path, target: Path) -> None:
    if not source.is_dir():
        raise EmbedderUnavailable("there is no such folder")
    candidates = (*PUBLISHED_GRAPHS, SAFETENSORS, JSON_FILE)
    weights = source / _weights_file(model, {name for name in candidates if (source / name).exists()})
    modules = [module["type"].rpartition(".")[2] for module in _json(source / "modules.json")]
    if extra := set(modules) - {"Transformer", "Pooling", "Normalize"}:
        raise EmbedderUnavailable(f"its {min(extra)} layer is not supported: serve it from an embeddings endpoint")
    _copy_tokenizer(source, target)
    query_prefix, document_prefix = _prefixes(model, source)
    Manifest(
        model_id=f"folder:{_digest(weights)}" if local_folder(model) else model,
        graph=_place_graph(weights, _json(source / "config.json"), target),
        pooling=_pooling(source),
        max_tokens=_max_tokens(source),
        query_prefix=query_prefix,
        document_prefix=document_prefix,
    ).write(target)


def _place_graph(weights: Path, config: dict[str, Any], target: Path) -> str:
    if weights.name != SAFETENSORS:
        for file in weights.parent.glob(f"{weights.name}*"):
            shutil.copyfile(file, target / file.name)
        return weights.name
    from memories.providers.embedder.bert import build_graph, can_build

    if not can_build(config):
        raise EmbedderUnavailable("it has no ONNX file and is not a BERT model: serve it from an embeddings endpoint")
    build_graph(weights, config, target / "model.onnx")
    shutil.copymode(target / "model.onnx", target / "model.onnx.data")  # onnx leaves this one to its owner alone
    return "model.onnx"


def _copy_tokenizer(source: Path, target: Path) -> None:
    """Keep the lighter SentencePiece file if it gives the model's own ids."""
    name = JSON_FILE
    if (source / SENTENCEPIECE_FILE).exists():
        light, full = XlmTokenizer(source / SENTENCEPIECE_FILE), JsonTokenizer(source / JSON_FILE)
        if light.ids(TOKENIZER_PROBE) == full.ids(TOKENIZER_PROBE):
            name = SENTENCEPIECE_FILE
    shutil.copyfile(source / name, target / name)


def _pooling(source: Path) -> str:
    config = _json(source / "1_Pooling/config.json")
    if config.get("pooling_mode_cls_token") or config.get("pooling_mode") == "cls":
        return "cls"
    return "last" if config.get("pooling_mode_lasttoken") or config.get("pooling_mode") == "lasttoken" else "mean"


def _max_tokens(source: Path) -> int:
    positions = _json(source / "config.json").get("max_position_embeddings", MAX_TOKENS)
    return min(_json(source / "sentence_bert_config.json").get("max_seq_length") or MAX_TOKENS, positions, MAX_TOKENS)


def _prefixes(model: str, source: Path) -> tuple[str, str]:
    """What the model was trained to see before a query and before a document."""
    prompts = _json(source / "config_sentence_transformers.json").get("prompts") or {}
    if not any(prompts.values()) and "e5-" in Path(model).name.lower():  # E5 models say so only in their cards
        return "query: ", "passage: "
    return prompts.get("query", ""), prompts.get("document") or prompts.get("passage", "")


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.exists() else {}


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


if __name__ == "__main__":
    run_for_parent(lambda: prepare(sys.argv[1], Path(sys.argv[2])))
