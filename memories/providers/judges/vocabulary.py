"""The base model's words: from text to token ids, and from ids to vectors."""

import base64
import json
import mmap
import re
import struct
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

PAD, START, BREAK = 0, 1, 2
WIDTH = 768
PIECES_FILE, TABLE_FILE = "pieces.model", "words.int8"
ROWS_AT_ONCE = 8192
_NORMAL, _UNKNOWN, _CONTROL = 1, 2, 3
_SPACES = re.compile(r"\s+")


class Vocabulary:
    def __init__(self, folder: Path) -> None:
        import sentencepiece

        self._pieces = sentencepiece.SentencePieceProcessor(model_file=str(folder / PIECES_FILE))
        with (folder / TABLE_FILE).open("rb") as file:
            self._mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self._table = np.frombuffer(self._mapping, np.int8).reshape(-1, WIDTH)

    def ids(self, text: str) -> list[int]:
        """With no markers. Text that begins a word needs a space before it."""
        return self._pieces.encode(_SPACES.sub(" ", text))

    def vectors(self, ids: NDArray[np.int64]) -> NDArray[np.float32]:
        """Each is to its own scale, which the model's first normalisation takes out."""
        rows = self._table[ids].astype(np.float32)
        with suppress(OSError):  # the table is 190 MB, and would soon be resident as a whole
            self._mapping.madvise(mmap.MADV_DONTNEED)
        return rows


def write_table(words: Any, folder: Path) -> None:
    """`words` is the table as a safetensors slice. It is most of the model, so it is read in parts."""
    count = words.get_shape()[0]
    with (folder / TABLE_FILE).open("wb") as file:
        for start in range(0, count, ROWS_AT_ONCE):
            rows = words[start : min(start + ROWS_AT_ONCE, count)].astype(np.float32)
            rows *= 127 / np.maximum(np.abs(rows).max(axis=1, keepdims=True), 1e-12)
            file.write(np.rint(rows).astype(np.int8).tobytes())


def write_pieces(tokenizer_json: Path, folder: Path) -> None:
    """SentencePiece holds this vocabulary in a fifth of the memory that `tokenizers` needs.

    The fields are those of its sentencepiece_model.proto, whose Python module works only with the newest protobuf.
    """
    source = json.loads(tokenizer_json.read_bytes())
    [folding] = [step for step in source["normalizer"]["normalizers"] if step["type"] == "Precompiled"]
    with (folder / PIECES_FILE).open("wb") as file:
        for number, (piece, score) in enumerate(source["model"]["vocab"]):
            # Markers have no score. As control pieces, they cannot be spelled out in a text.
            kind = _UNKNOWN if number == source["model"]["unk_id"] else _NORMAL if score else _CONTROL
            file.write(_field(1, _field(1, piece.encode()) + _field(2, float(score)) + _field(3, kind)))
        # Fields 3 and 4: no space is put before a text, and none is taken away.
        file.write(
            _field(3, _field(2, base64.b64decode(folding["precompiled_charsmap"])) + _field(3, 0) + _field(4, 0))
        )


def _field(number: int, value: bytes | float | int) -> bytes:
    if isinstance(value, bytes):
        return _varint(number << 3 | 2) + _varint(len(value)) + value
    if isinstance(value, float):
        return _varint(number << 3 | 5) + struct.pack("<f", value)
    return _varint(number << 3) + _varint(value)


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)
