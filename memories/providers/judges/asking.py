"""How much a sentence's wording sounds like a request to forget, or to keep something off the record.

A linear model of word and character n-grams takes microseconds, so it can run as a message arrives. What passes it
is heard by the judge of requests, which can tell "forget my name" from "did you forget my name?".
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from memories.providers.judges.files import WEIGHTS
from memories.providers.judges.network import Floats, pooled, softmax
from memories.text.folding import fold
from memories.text.sentences import Span

FILE = WEIGHTS / "asking.safetensors"
BUCKETS = 2**16
READ_CHARACTERS = 400
# The judge's scores are those of `Asking`, whether a request means a clause, and whether a sentence gives a fact away.
MEANT_SCORE, ECHO_SCORE = 3, 4
_TOKEN = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+|[,?:\"“”]")


class Asking(NamedTuple):
    """The chances of the three, which add up to 1."""

    neither: float
    forget: float
    off_record: float

    @property
    def odds(self) -> float:
        """That it asks for either."""
        return (self.forget + self.off_record) / max(self.neither, 1e-9)


@dataclass(frozen=True)
class Hearing:
    """A text as the judge of requests has read it: each clause, with the scores of its tokens."""

    clauses: Sequence[tuple[Span, Floats]]

    def of(self, span: Span) -> Asking:
        """A stretch asks if any of its clauses does, so their odds add up."""
        within = [pooled(scores)[:MEANT_SCORE] for clause, scores in self.clauses if clause.overlaps([span])]
        odds = sum((np.exp(scores[1:] - scores[0], dtype=np.float64) for scores in within), np.zeros(2))
        return Asking(*(np.array([1, *odds]) / (1 + odds.sum())).tolist())


def judge_asking(sentence: str) -> Asking:
    return _judged(sentence, "weights")


def judge_answer(answer: str) -> Asking:
    """What the assistant's answer, by its wording, takes the message before it for."""
    return _judged(answer, "answers")


def _judged(text: str, model: str) -> Asking:
    found = features(text)
    return Asking(*softmax(_weights(model)[found].sum(axis=0) * scale(len(found))).tolist())


def features(sentence: str) -> NDArray[np.intp]:
    tokens = ["^", *_TOKEN.findall(re.sub(r"\d+", "0", fold(sentence[:READ_CHARACTERS]).replace("'", ""))), "$"]
    grams = {
        *tokens,
        *map(" ".join, pairwise(tokens)),
        *map(" ".join, zip(tokens, tokens[1:], tokens[2:], strict=False)),
    }
    grams.update(f"{one}~{other}" for gap in (2, 3) for one, other in zip(tokens, tokens[gap:], strict=False))
    grams.update(f"<{token}>"[at : at + 4] + "#" for token in tokens if len(token) > 3 for at in range(len(token) - 1))
    return np.unique([crc32(gram.encode(errors="replace")) % BUCKETS for gram in grams])


def scale(count: int) -> float:
    """A few words of asking count for less in a long sentence, but not for much less."""
    return count**-0.3


@cache
def _weights(model: str) -> Floats:
    return load_file(FILE)[model].astype(np.float32)
