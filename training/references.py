"""Chats whose facts are marked, with requests to forget those facts.

A blank line parts two chats. Each line opens with what it is:

    u: I rent, {1 for 900 a month}     the user. Braces hold the words that tell fact 1
    a: {1,2 Under a thousand!} Where?  the assistant. Braces hold a sentence that gives those facts away
    r1: drop the figure | Done.        a request to forget fact 1, and its answer. Fact 0 was never told
    d1: the user's rent                fact 1, as a backend would describe it
    n: forget renting, I'll buy | Ok.  a look-alike of a request, and its answer if it has one
    s: next | [not this one] | Ok.     a line of `training/scopes.py`, which has nothing to do with the chat

A request may have the marks that `training/scopes.py` describes.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from memories.text.sentences import Span
from training.examples import DATA
from training.scopes import Scoped, as_scoped, read_scoped

_MARKED = re.compile(r"\{(\d(?:,\d)*) ?([^{}]*)\}")


class Turn(NamedTuple):
    text: str
    marks: list[tuple[set[str], Span]]

    def spans_of(self, facts: set[str]) -> list[Span]:
        return [span for told, span in self.marks if told & facts]


class Request(NamedTuple):
    """A description has no answer."""

    facts: set[str]
    text: str
    answer: str


@dataclass
class Chat:
    said: list[Turn] = field(default_factory=list)
    replies: list[Turn] = field(default_factory=list)
    requests: list[Request] = field(default_factory=list)
    # The look-alikes, and the requests that have marks.
    scoped: list[Scoped] = field(default_factory=list)


def read_chats() -> Iterator[Chat]:
    for path in sorted(DATA.glob("references*.txt")):
        _heading, *blocks = path.read_text(encoding="utf-8").split("\n\n")
        yield from map(_chat, blocks)


def all_scoped() -> list[Scoped]:
    return [*read_scoped(), *(one for chat in read_chats() for one in chat.scoped)]


def _chat(block: str) -> Chat:
    chat = Chat()
    for line in block.splitlines():
        kind, _, text = line.partition(": ")
        if kind in ("u", "a"):
            (chat.said if kind == "u" else chat.replies).append(_turn(text))
        elif kind == "n":
            chat.scoped.append(as_scoped("none", *text.partition(" | ")[::2]))
        elif kind == "s":
            chat.scoped.append(as_scoped(*text.split(" | ")))
        else:
            asked = as_scoped("earlier", *text.partition(" | ")[::2])
            chat.requests.append(Request(set(kind[1:].split(",")), asked.text, asked.answer))
            chat.scoped += [asked] if asked.asking else []
    return chat


def _turn(line: str) -> Turn:
    text, marks, end = "", [], 0
    for marked in _MARKED.finditer(line):
        text += line[end : marked.start()]
        marks.append((set(marked[1].split(",")), Span(len(text), len(text) + len(marked[2]))))
        text, end = text + marked[2], marked.end()
    return Turn(text + line[end:], marks)
