"""Messages that ask for something not to be kept, marked with what they cover.

Each line has a scope, a message and the assistant's answer:

    here | I teach. [Between us,] {I was suspended}. | Understood.

Brackets hold the words that ask, and braces those that tell the matter. The scope `none` marks a look-alike.
The lines of `breadths.txt` have a field of `Breadth` in place of the scope.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memories.text.sentences import Span
from training.examples import DATA

_MARKED = re.compile(r"(\[[^\]]*\]|\{[^}]*\})")


class Scoped(NamedTuple):
    scope: str
    text: str
    asking: list[Span]
    told: list[Span]
    answer: str

    @property
    def label(self) -> int:
        """Its place in `Asking`."""
        return 0 if self.scope in ("none", "recite") else 2 if self.scope in ("here", "next", "chat") else 1


def read_scoped() -> Iterator[Scoped]:
    return _read("scopes.txt")


def read_breadths() -> Iterator[Scoped]:
    return _read("breadths.txt")


def _read(name: str) -> Iterator[Scoped]:
    for line in (DATA / name).read_text(encoding="utf-8").splitlines()[1:]:
        yield as_scoped(*line.split(" | "))


def as_scoped(scope: str, marked: str, answer: str) -> Scoped:
    text, marks = "", {"[": list[Span](), "{": list[Span]()}
    for place, piece in enumerate(_MARKED.split(marked)):
        if place % 2:
            marks[piece[0]].append(Span(len(text), len(text) + len(piece) - 2))
        text += piece[1:-1] if place % 2 else piece
    # The request itself may be what tells it: "don't store that I have lupus".
    return Scoped(scope, text, marks["["], marks["{"] or marks["["] * (scope == "here"), answer)
