"""Labelled sentences and pairs, and the model-labelled files of them in `data/`."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from memories.providers.judges.labels import LASTING, Label, Relation
from memories.text.topics import is_chinese

DATA = Path(__file__).parent / "data"
ASSISTANT = "A:"
_RELATIONS = {
    "R": (Relation.REPLACES,),
    "A": (Relation.ADDS,),
    "S": (Relation.SAME,),
    "U": (Relation.UNRELATED,),
    "B": (Relation.ADDS, Relation.UNRELATED),
}
BOTH_HOLD = _RELATIONS["B"]
PASSING = (Label.QUESTION, Label.REQUEST, Label.HYPOTHETICAL, Label.MOOD, Label.SMALL_TALK, Label.IMPERSONAL)
NO_REQUEST = (*PASSING, Label.ROLEPLAY, Label.PASTED, *LASTING)
_ASKING = {"F": (Label.FORGET,), "O": (Label.OFF_RECORD,), "N": NO_REQUEST}


@dataclass(frozen=True)
class Sentence:
    """Any of its `labels` is right. `previous` begins with "A:" if the assistant said it."""

    language: str
    labels: tuple[Label, ...]
    text: str
    topic: str = ""
    previous: str = ""
    change: bool | None = None

    @property
    def lasting(self) -> bool:
        return self.labels[0] in LASTING


@dataclass(frozen=True)
class Pair:
    language: str
    relations: tuple[Relation, ...]
    old: str
    new: str
    # What the new statement and the old one are about, where that is known.
    matters: tuple[str, str] = ("", "")


@dataclass(frozen=True)
class Matter:
    """Ways to state something, to end any of those, and to speak of the matter and leave them all true."""

    language: str
    name: str
    label: Label
    topic: str
    held: list[str]
    changed: list[str]
    beside: list[str]

    @property
    def field(self) -> str:
        """A change to "work.job" may well end a statement on "work.boss"."""
        return self.name.partition(".")[0]


@dataclass(frozen=True)
class Slot:
    """Plain statements with a gap, and the values that fill it. With no `changed`, several values can hold at once."""

    language: str
    label: Label
    topic: str
    held: list[str]
    changed: list[str]
    denied: list[str]
    values: list[str]


@dataclass(frozen=True)
class Topic:
    """Topics of one `group` overlap, so a statement on one may also be on another."""

    group: str
    names: list[str]
    statements: list[str]


def read_topics() -> Iterator[Topic]:
    """With no statements, the names are remarks that come with a request and name nothing."""
    for group, names, *statements in _lines("topics"):
        yield Topic(group, names.split("|"), [text for part in statements for text in part.split("|")])


def read_sentences() -> Iterator[Sentence]:
    """A line holds a language, a label, a topic or "-", the sentence, and perhaps the line before it."""
    for language, label, topic, text, *previous in _lines("sentences"):
        yield Sentence(language, _labels(label), text, topic.strip("-"), "".join(previous))
    for letter, text in _lines("asking"):
        yield Sentence("zh" if is_chinese(text) else "en", _ASKING[letter], text)


def read_messages() -> Iterator[list[Sentence]]:
    """A line holds a language, and then each part of a message after its label, as in "fact/home: I live in Leeds,"."""
    for language, *parts in _lines("messages"):
        marked = [(*mark.partition("/")[::2], text) for mark, _, text in (part.partition(": ") for part in parts)]
        yield [Sentence(language, _labels(label), text, topic) for label, topic, text in marked]


def read_pairs() -> Iterator[Pair]:
    """A line holds a language, an old statement, and new ones, each after its relation's letter and a colon."""
    for language, old, *statements in _lines("pairs"):
        for statement in statements:
            letter, _, new = statement.partition(":")
            yield Pair(language, _RELATIONS[letter], old, new.strip())


def read_slots() -> Iterator[Slot]:
    """After the language and "label/topic": ways to state it ("= "), change it ("> ") or deny it ("! "), and values."""
    for language, mark, *parts in _lines("slots"):
        label, _, topic = mark.partition("/")
        held, changed, denied = ([part[2:] for part in parts if part[0] == sign] for sign in "=>!")
        values = [part for part in parts if part[0] not in "=>!"]
        yield Slot(language, Label(label), topic.strip("-"), held, changed, denied, values)


def read_matters() -> Iterator[Matter]:
    """After the language, a name and "label/topic": what holds ("= "), ends it ("> ") or stands beside it ("+ ").

    What follows " | " in a statement is a question that was asked with it.
    """
    for language, name, mark, *parts in _lines("matters"):
        label, _, topic = mark.partition("/")
        held, changed, beside = ([part[2:] for part in parts if part[0] == sign] for sign in "=>+")
        yield Matter(language, name, Label(label), topic, held, changed, beside)


def read_prompts() -> dict[str, list[str]]:
    """By language, lines of an assistant's after which a user might say anything."""
    return {language: lines for language, *lines in _lines("prompts")}


def _labels(name: str) -> tuple[Label, ...]:
    return {"lasting": LASTING, "passing": PASSING}.get(name) or (Label(name),)


def _lines(kind: str) -> Iterator[list[str]]:
    for path in sorted(DATA.glob(f"{kind}*.tsv")):
        lines = path.read_text(encoding="utf-8").splitlines()
        yield from (line.strip().split("\t") for line in lines if line.strip() and not line.startswith("#"))
