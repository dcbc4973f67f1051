"""What the entity rules find."""

from dataclasses import dataclass
from enum import StrEnum

# Stands in a relation for whoever the text is about: "I", "我", or the unstated subject of "Works at Acme".
SELF = ""


class Kind(StrEnum):
    PERSON = "person"
    ORGANISATION = "organisation"
    PROJECT = "project"
    PLACE = "place"
    THING = "thing"


@dataclass(frozen=True)
class Name:
    text: str
    kind: Kind
    start: int
    end: int


@dataclass(frozen=True)
class Relation:
    subject: str
    predicate: str
    object: str
    ended: bool = False


@dataclass(frozen=True)
class Found:
    names: tuple[Name, ...]
    aliases: tuple[tuple[str, str], ...]
    relations: tuple[Relation, ...]
