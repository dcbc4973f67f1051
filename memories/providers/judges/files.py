"""Where the judges' files lie: the trained weights in the package, and what is built from them in the cache."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from tenants.errors import Unavailable

BASE_MODEL = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"
# The adapters fit these very weights.
BASE_REVISION = "8adb042d524ecd5c26d3e3ba0e3fbcf7e2d0864c"
BASE_WEIGHTS, BASE_TOKENIZER = "model.safetensors", "tokenizer.json"
# The screen is a pruned copy of the pair judge.
JUDGES = SENTENCES, SCREEN, PAIRS, REQUESTS = "sentences", "screen", "pairs", "requests"
WEIGHTS = Path(__file__).parent / "weights"


class JudgesUnavailable(Unavailable):
    """The judges cannot be had just now. `cause` is for the operator, and may name this machine's files."""

    code = "judges_unavailable"

    def __init__(self, cause: str) -> None:
        super().__init__("The judges' model could not be loaded: `memoryhub doctor` says why.", retry_after=30)
        self.cause = cause


@contextmanager
def loading(folder: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # these libraries' errors share no base class
        raise JudgesUnavailable(f"their files cannot be loaded: delete {folder} to build them again") from error


def trained_file(judge: str) -> Path:
    return WEIGHTS / f"{judge}.safetensors"


@cache
def built_dir(cache_dir: Path) -> Path:
    """Newly trained weights are built afresh."""
    digest = hashlib.sha256(b"".join(trained_file(judge).read_bytes() for judge in JUDGES))
    return cache_dir / "models" / f"judges-{digest.hexdigest()[:12]}"
