"""People, organisations, projects, places and things named in Chinese or English text, and how they are related.

Rules only, in time linear in the text. They prefer missing a name to inventing one: a caller may always give names.
"""

from dataclasses import replace

from . import chinese, english
from .keys import MAX_NAME_LENGTH, keys_in, name_key
from .relations import ALIAS, KINDS_BY_PREDICATE, find_relations
from .values import SELF, Found, Kind, Name, Relation


def find_entities(text: str) -> Found:
    """Return each name once, in order of appearance, with the aliases and relations that the text states."""
    mentions = _mentions(text)
    stated = find_relations(text, mentions)
    aliases = tuple((link.subject, link.object) for link in stated if link.predicate == ALIAS)
    relations = tuple(link for link in stated if link.predicate != ALIAS)
    return Found(_distinct(mentions, relations), aliases, relations)


def find_names(text: str) -> list[str]:
    """Return the distinct names in a text, as written."""
    return [name.text for name in _distinct(_mentions(text), ())]


def _mentions(text: str) -> list[Name]:
    mentions: list[Name] = []
    for name in sorted([*english.names(text), *chinese.names(text)], key=lambda name: (name.start, -name.end)):
        overlaps = mentions and name.start < mentions[-1].end
        if not overlaps and len(name.text) <= MAX_NAME_LENGTH and name_key(name.text):
            mentions.append(name)
    return mentions


def _distinct(mentions: list[Name], relations: tuple[Relation, ...]) -> tuple[Name, ...]:
    """Keep the first mention of each name. One of unknown kind takes its kind from a later mention or a relation."""
    kinds: dict[str, Kind] = {}
    evidence = [(name.text, name.kind) for name in mentions]
    for link in relations:
        evidence += zip((link.subject, link.object), KINDS_BY_PREDICATE[link.predicate], strict=True)
    for text, kind in evidence:
        if kind != Kind.THING:
            kinds.setdefault(name_key(text), kind)
    first: dict[str, Name] = {}
    for name in mentions:
        key = name_key(name.text)
        first.setdefault(key, replace(name, kind=kinds.get(key, Kind.THING)))
    return tuple(first.values())
