"""A built model's word table, which is four fifths of it, read from the system's file cache as words occur.

Left to onnxruntime, each graph would map it anew and keep every page that it touched. The kernel maps a file in runs of
up to 2 MB, so a few thousand words would make the whole table resident in each.
"""

import json
import mmap
from contextlib import suppress
from pathlib import Path

import numpy as np

from memories.providers.embedder.manifest import WORDS_FILE


class WordTable:
    def __init__(self, folder: Path) -> None:
        place = json.loads((folder / WORDS_FILE).read_text())
        with (folder / place["file"]).open("rb") as file:
            self._mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self.name: str = place["name"]
        self.rows = np.ndarray(place["shape"], np.int8, self._mapping, place["offset"])

    @classmethod
    def find(cls, folder: Path) -> "WordTable | None":
        return cls(folder) if (folder / WORDS_FILE).exists() else None

    def release(self) -> None:
        """Unmap what was read. A thread that is still reading maps its pages again."""
        with suppress(OSError):  # refused where memory is locked
            self._mapping.madvise(mmap.MADV_DONTNEED)
