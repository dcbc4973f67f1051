"""Turns text into a local model's token ids."""

from pathlib import Path

JSON_FILE = "tokenizer.json"
SENTENCEPIECE_FILE = "sentencepiece.bpe.model"


class JsonTokenizer:
    """Any Hugging Face tokenizer."""

    def __init__(self, path: Path) -> None:
        import tokenizers

        self._truncation = tokenizers.Truncation
        self._compiled = tokenizers.Tokenizer.from_file(path).compile()

    def ids(self, text: str, limit: int | None = None) -> list[int]:
        truncation = self._truncation(limit) if limit else None
        return self._compiled.encode(text, padding=None, truncation=truncation).ids


class XlmTokenizer:
    """The multilingual vocabulary of XLM-R. SentencePiece holds it in a fifth of the memory that `tokenizers` needs."""

    START, END, UNKNOWN = 0, 2, 3

    def __init__(self, path: Path) -> None:
        import sentencepiece

        self._processor = sentencepiece.SentencePieceProcessor(model_file=str(path))

    def ids(self, text: str, limit: int | None = None) -> list[int]:
        pieces = self._processor.encode(text)[: limit - 2 if limit else None]
        # The model numbers each piece one higher than SentencePiece does, whose 0 is the unknown piece.
        return [self.START, *(piece + 1 if piece else self.UNKNOWN for piece in pieces), self.END]


def load_tokenizer(folder: Path) -> JsonTokenizer | XlmTokenizer:
    """Its `ids` have the model's own markers around them, and are cut to `limit` in all."""
    if (folder / SENTENCEPIECE_FILE).exists():
        return XlmTokenizer(folder / SENTENCEPIECE_FILE)
    return JsonTokenizer(folder / JSON_FILE)
