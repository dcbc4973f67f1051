"""spaCy's small English model, which mem0 uses for lemmas and entities. It is fetched from conda-forge, once."""

import asyncio
import importlib
import os
import shutil
import subprocess
import sys
from importlib import util
from pathlib import Path

from benchmarks.harness.report import say

MODEL = "en_core_web_sm"


def load_spacy_model(cache: Path) -> bool:
    """Make the model importable. False if spaCy is not installed, or the model can't be had."""
    if not util.find_spec("spacy"):
        return False
    if not util.find_spec(MODEL):
        folder = cache / MODEL
        if not folder.exists():
            say(f"Fetching {MODEL} for mem0")
            # The library that fetches it can abort as its interpreter exits, so only the folder counts.
            subprocess.run([sys.executable, "-m", __name__, folder], cwd=Path(__file__).parents[2], stdout=sys.stderr)
        sys.path.append(str(folder))
        importlib.invalidate_caches()
    return util.find_spec(MODEL) is not None


def hide_spacy() -> None:
    """mem0 then does without it, and does not try to download the model by itself."""
    sys.modules["spacy"] = None  # type: ignore[assignment]


async def _fetch(folder: Path) -> None:
    import rattler
    from rattler.package_streaming import download_and_extract

    scratch = folder.with_name(f"{folder.name}-{os.getpid()}")
    try:
        found = await rattler.Gateway(cache_dir=scratch / "index").query(
            [os.environ.get("MEMORYHUB_CONDA_CHANNEL") or "conda-forge"],
            ["noarch"],
            [f"spacy-model-{MODEL} 3.8.*"],
            recursive=False,
        )
        newest = max((record for records in found for record in records), key=lambda record: record.version)
        await download_and_extract(rattler.Client(), newest.url, scratch / "package")
        (scratch / "package" / "site-packages").rename(folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


if __name__ == "__main__":
    try:
        asyncio.run(_fetch(Path(sys.argv[1])))
    except Exception as error:
        say(f"{MODEL} could not be fetched: {error}")
    os._exit(0)
