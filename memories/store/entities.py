"""Links memories to the entities that they name, inside the write's transaction."""

import re
import uuid
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db import connection

from memories.models import Memory, Origin
from memories.models.entity import Mention, Relation
from memories.text.entities import ALIAS, MAX_NAME_LENGTH, Found, Kind, find_entities, keys_in, name_key
from memories.text.personal_data import find_personal_data

MAX_TEXT = 8000
MAX_MENTIONS = 64
MAX_GUESSES = 300
GUESSES_PER_CALL = 30_000

# An ordinary lower-case word is not taken for the entity that happens to share its spelling.
_LOWER_CASE_WORD = re.compile(r"(?<![A-Za-z])[a-z]+")

_KNOWN = f"""
    SELECT wanted.audience_id, wanted.key, known.entity_id
    FROM unnest(%s::uuid[], %s::text[]) AS wanted (audience_id, key)
    CROSS JOIN LATERAL (
        SELECT entity_id FROM {Mention._meta.db_table}
        WHERE audience_id = wanted.audience_id AND key = wanted.key LIMIT 1
    ) AS known
"""


@dataclass(frozen=True)
class _Reading:
    memory: Memory
    found: Found
    names: dict[str, tuple[str, str]]
    """Each name's spelling and kind, by key."""
    guesses: list[str]
    """Keys that count as mentions only if the audience already knows them."""


def link_entities(memories: Sequence[Memory], *, new: bool = False) -> None:
    """Replace the memories' mentions and relations. Call it when content, entities, owner or audience change."""
    guesses = min(MAX_GUESSES, GUESSES_PER_CALL // max(len(memories), 1))
    # What upkeep derives only repeats its sources, which are linked already.
    readings = [_read(memory, guesses) for memory in memories if memory.origin != Origin.DERIVED]
    entities = _known(readings)
    known = frozenset(entities)
    if not new:
        ids = [memory.id for memory in memories]
        Mention.objects.filter(memory_id__in=ids).delete()
        Relation.objects.filter(memory_id__in=ids).delete()
    Mention.objects.bulk_create([row for reading in readings for row in _mentions(reading, entities, known)])
    Relation.objects.bulk_create([row for reading in readings for row in _relations(reading)])


def _read(memory: Memory, guesses: int) -> _Reading:
    text = memory.content[:MAX_TEXT]
    # Part of a password or an address can look like a name, and alone it could no longer be told for what it is.
    for private in find_personal_data(text):
        text = text[: private.start] + " " * (private.end - private.start) + text[private.end :]
    found = find_entities(text)
    names: dict[str, tuple[str, str]] = {name_key(name.text): (name.text, name.kind) for name in found.names}
    given = {name_key(name): (name[:MAX_NAME_LENGTH], str(Kind.THING)) for name in memory.entities}
    ordered = [(key, names.get(key) or given[key]) for key in given | names if key]
    return _Reading(memory, found, dict(ordered[:MAX_MENTIONS]), keys_in(_LOWER_CASE_WORD.sub(" ", text), guesses))


def _known(readings: Iterable[_Reading]) -> dict[tuple[UUID, str], UUID]:
    wanted = {(reading.memory.audience_id, key) for reading in readings for key in (*reading.names, *reading.guesses)}
    if not wanted:
        return {}
    with connection.cursor() as cursor:
        cursor.execute(_KNOWN, [list(column) for column in zip(*wanted, strict=True)])
        return {(audience_id, key): entity_id for audience_id, key, entity_id in cursor.fetchall()}


def _mentions(
    reading: _Reading, entities: dict[tuple[UUID, str], UUID], known: frozenset[tuple[UUID, str]]
) -> Iterator[Mention]:
    memory, names = reading.memory, dict(reading.names)
    for key in reading.guesses:
        if (memory.audience_id, key) in known and not any(key in other for other in names):
            # The spelling comes from this memory: another's may be hidden from the reader, or erased later.
            spelling = re.search(re.escape(key), memory.content[:MAX_TEXT], re.IGNORECASE)
            if spelling and len(names) < MAX_MENTIONS:
                names[key] = (spelling[0], Kind.THING)
    for key, (name, kind) in names.items():
        entity_id = entities.setdefault((memory.audience_id, key), uuid.uuid4())
        yield Mention(memory=memory, audience_id=memory.audience_id, entity_id=entity_id, name=name, key=key, kind=kind)


def _relations(reading: _Reading) -> Iterator[Relation]:
    stated = [(link.subject, link.predicate, link.object, link.ended) for link in reading.found.relations]
    stated += [(name, ALIAS, alias, False) for name, alias in reading.found.aliases]
    for subject, predicate, target, ended in stated[:MAX_MENTIONS]:
        first, second = name_key(subject), name_key(target)
        if first != second and all(not key or key in reading.names for key in (first, second)):
            yield Relation(memory=reading.memory, subject=first, predicate=predicate, object=second, ended=ended)
