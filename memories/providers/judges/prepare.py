"""Fetches the base model and builds the judges from it, once. This runs as a process of its own, to spare memory."""

import fcntl
import shutil
import sys
from pathlib import Path

from safetensors import safe_open

from memories.providers.child import run_for_parent
from memories.providers.judges import files
from memories.providers.judges.deberta import Base, build_graph
from memories.providers.judges.vocabulary import write_pieces, write_table


def prepare(cache: Path, base_folder: str = "") -> None:
    target = files.built_dir(cache)
    downloads, draft = Path(f"{target}.download"), Path(f"{target}.new")
    target.parent.mkdir(parents=True, exist_ok=True)
    with Path(f"{target}.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if target.exists():
            return
        source = Path(base_folder).expanduser() if base_folder else download(downloads)
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        write_vocabulary(source, draft)
        for judge in files.JUDGES:
            write_judge(source, files.trained_file(judge), draft / f"{judge}.onnx")
        draft.rename(target)
        shutil.rmtree(downloads, ignore_errors=True)


def download(folder: Path) -> Path:
    import huggingface_hub

    print(f"Fetching the model {files.BASE_MODEL} (first use only)...", file=sys.stderr)
    for name in (files.BASE_TOKENIZER, files.BASE_WEIGHTS):
        huggingface_hub.hf_hub_download(files.BASE_MODEL, name, revision=files.BASE_REVISION, local_dir=folder)
    return folder


def write_vocabulary(source: Path, target: Path) -> None:
    write_pieces(source / files.BASE_TOKENIZER, target)
    with safe_open(source / files.BASE_WEIGHTS, "np") as file:
        write_table(file.get_slice("deberta.embeddings.word_embeddings.weight"), target)


def write_judge(source: Path, trained: Path, target: Path) -> None:
    with safe_open(source / files.BASE_WEIGHTS, "np") as base, safe_open(trained, "np") as own:
        tensors = {name: own.get_tensor(name) for name in own.offset_keys()}
        build_graph(Base(base), int(own.metadata()["layers"]), tensors, target)


if __name__ == "__main__":
    run_for_parent(lambda: prepare(Path(sys.argv[1]), sys.argv[2]))
