"""What a withdrawn statement is known by. It holds no text, so it can outlive an erasure for a while."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from hashlib import blake2b
from typing import Any

import numpy as np
from django.utils.crypto import salted_hmac

from memories.store.vectors import Floats
from memories.text.key_words import is_code, key_words
from memories.text.sentences import split_clauses
from memories.text.tokens import normalise
from memories.visibility.meaning import Meaning

MAX_SKETCHES = 8
READ_CHARACTERS = 4000
CODE_ENDING = 4
# The product of a unit vector and its own signs, as a unit vector.
_SIGN_LOSS = 0.8


@dataclass(frozen=True)
class Clues:
    """Keyed hashes of key words, and the signs of vectors. `later_*` describe what took the statement's place."""

    statements: list[list[int]]
    codes: list[int] = field(default_factory=list)
    later_words: list[int] = field(default_factory=list)
    # Those that both have, which say what the matter is.
    common_words: list[int] = field(default_factory=list)
    model: str = ""
    sketches: list[str] = field(default_factory=list)
    later_sketches: list[str] = field(default_factory=list)
    # The turns that carried it, each alone and with its neighbours, by which a replayed transcript is known.
    turns: list[int] = field(default_factory=list)
    # Those of its words that tell nothing in this person's history, and how much more like it a sentence must be there.
    everyday: list[int] = field(default_factory=list)
    raised: float = 0

    @classmethod
    def of(cls, statements: Sequence[str], meaning: Meaning, later: str = "", turns: Iterable[int] = ()) -> "Clues":
        """With `later`, only the words that it dropped are looked for."""
        texts = list(dict.fromkeys(text[:READ_CHARACTERS] for text in statements if text.strip()))[:MAX_SKETCHES]
        said, staying = [key_words(text) for text in texts], key_words(later[:READ_CHARACTERS])
        lost = [words - staying for words in said if words - staying]
        codes = {word for words in lost for word in words if is_code(word)}
        codes |= {code[-CODE_ENDING:] for code in codes if code[-CODE_ENDING:].isdecimal()} - staying
        clauses = [span.of(text) for text in texts for span in split_clauses(text)]
        parts = dict.fromkeys([*texts, *(clause for clause in clauses if len(key_words(clause)) > 1)])
        gone = [part for part in parts if key_words(part) - staying][:MAX_SKETCHES]
        sketches, later_sketches = _sketches(meaning.of(gone)), _sketches(meaning.of([later] if later and gone else []))
        return cls(
            statements=[sorted(hashed(words)) for words in lost],
            codes=sorted(hashed(codes)),
            later_words=sorted(hashed(staying.difference(*said))),
            common_words=sorted(hashed(staying & set().union(*said))),
            model=meaning.model,
            sketches=sketches,
            later_sketches=later_sketches,
            turns=sorted(set(turns)),
        )

    def packed(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @cached_property
    def words(self) -> frozenset[int]:
        return frozenset(self.codes).union(*self.statements)

    def coverage(self, words: set[int]) -> float:
        """The largest share of one statement's words that are among `words`."""
        return max((len(words.intersection(own)) / len(own) for own in self.statements), default=0)

    def are_in(self, text: str, share: float = 0.75) -> bool:
        """Whether the text has this share of the statement's words, or its code."""
        words = hashed(key_words(text))
        return self.coverage(words) >= share or not words.isdisjoint(self.codes)

    def are_all_in(self, text: str) -> bool:
        """Whether the text says it again. "What is my gate code?" lacks the code, and does not."""
        return self.coverage(hashed(key_words(text))) == 1

    def likeness(self, rows: Floats, *, later: bool = False) -> float:
        """About the best cosine between one of `rows` and the statement, or what took its place."""
        sketches = self.later_sketches if later else self.sketches
        if not sketches:
            return 0
        size = rows.shape[1]
        bits = np.stack([np.unpackbits(np.frombuffer(bytes.fromhex(each), np.uint8), count=size) for each in sketches])
        return float((rows @ ((bits ^ _mask(size)) * 2.0 - 1).T).max() / (_SIGN_LOSS * size**0.5))


def hashed(words: Iterable[str]) -> set[int]:
    return {keyed(word) for word in words}


def keyed(text: str) -> int:
    """Without the secret key, not even a guess at the text can be confirmed."""
    return int.from_bytes(blake2b(text.encode(errors="replace"), key=_key(), digest_size=6).digest())


def turn_key(*texts: str) -> int:
    return keyed("\0".join(normalise(text[:READ_CHARACTERS]) for text in texts))


def _sketches(rows: Floats | None) -> list[str]:
    return [] if rows is None else [np.packbits((row > 0) ^ _mask(len(row))).tobytes().hex() for row in rows]


@cache
def _key() -> bytes:
    return salted_hmac("memories.visibility.clues", "", algorithm="sha256").digest()


@cache
def _mask(size: int) -> np.ndarray:
    blocks = b"".join(blake2b(bytes([number]), key=_key()).digest() for number in range(size // 512 + 1))
    return np.unpackbits(np.frombuffer(blocks, np.uint8), count=size)
