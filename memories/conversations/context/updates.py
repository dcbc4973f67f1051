"""What a person said later on the matter of a statement, so that an old value never stands in a context alone.

It covers the changes that extraction missed, or was unsure of. It compares stored vectors, and runs no model.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from heapq import nlargest
from uuid import UUID

import numpy as np
from django.db.models import BinaryField, BooleanField, ExpressionWrapper, Func, Q
from pgvector import HalfVector

from memories.models import Memory, Origin, Review, Status
from memories.models.index import Chunk
from memories.providers.embedder import loaded_embedder
from memories.recall.query import Item, Recalled
from memories.recall.reach import visible_memories
from memories.store.access import Caller
from memories.store.filters import MemoryFilter
from memories.store.vectors import Floats
from memories.text.key_words import key_words
from memories.visibility.meaning import centred

MAX_STATEMENTS, MAX_CANDIDATES = 16, 200
FOR_EACH, IN_ALL, LONGEST_CHAIN = 2, 6, 20
# A later statement scores its likeness to the earlier, and these for what else speaks for it.
SAME_TOPIC, TELLS_OF_CHANGE, SHARES_WORD, IN_REVIEW = 0.15, 0.2, 0.1, 1.0
# What it must score beside a statement that the query recalled, and beside one that every context has.
LEAST, LEAST_FOR_STANDING = 0.33, 0.5
READ_CHARACTERS = 500


@dataclass(frozen=True)
class Stated:
    id: UUID
    text: str
    at: datetime
    speaker: str
    namespace: str
    topic: str = ""
    least: float = LEAST

    @classmethod
    def of(cls, memory: Memory, least: float = LEAST) -> "Stated":
        return cls(memory.id, memory.content, memory.valid_from, memory.speaker, memory.namespace, memory.topic, least)


def with_successors(caller: Caller, recalled: Recalled, filters: MemoryFilter | None) -> list[Item]:
    """A query may fit only the old words, as "which test runner?" fits those that "we're on nox now" replaced."""
    if not (recalled.subject_id and recalled.withheld_message_ids):
        return recalled.items
    own, ids = visible_memories(caller, [recalled.subject_id]), set[UUID]()
    step = own.filter(sources__message__in=recalled.withheld_message_ids)
    for _ in range(LONGEST_CHAIN):
        if not (following := set(step.filter(status=Status.SUPERSEDED).values_list("superseded_by", flat=True)) - ids):
            break
        ids, step = ids | following, own.filter(id__in=following)
    newest = own.current().filter((filters or MemoryFilter()).condition(), id__in=ids)
    newest = newest.exclude(id__in=[item.id for item in recalled.items]).order_by("-valid_from")
    return [*recalled.items, *map(_item, newest[:FOR_EACH])]


def with_updates(
    caller: Caller,
    owner_id: UUID | None,
    items: Sequence[Item],
    standing: Sequence[Memory],
    filters: MemoryFilter | None,
) -> list[Item]:
    """The items, each after the later statements that bear on it; then those that bear on a standing memory."""
    statements = [stated for item in items if (stated := _stated(item, owner_id))]
    statements += (Stated.of(one, LEAST_FOR_STANDING) for one in standing if one.owner_id == owner_id)
    if not (owner_id and statements):
        return list(items)
    later = _later(caller, owner_id, statements[:MAX_STATEMENTS], filters)
    recalled, chosen = {item.id: item for item in items}, dict[UUID, Item]()
    room = IN_ALL
    for earlier_id in [*recalled, *(memory.id for memory in standing)]:
        for memory in later.get(earlier_id, ()):
            if memory.id not in chosen and (memory.id in recalled or room > 0):
                room -= memory.id not in recalled
                chosen[memory.id] = recalled.get(memory.id) or _item(memory)
        if earlier_id in recalled:
            chosen.setdefault(earlier_id, recalled[earlier_id])
    return list(chosen.values())


def _stated(item: Item, owner_id: UUID | None) -> Stated | None:
    if memory := item.memory:
        is_own = memory.owner_id == owner_id and memory.origin != Origin.SUMMARY and not memory.document_id
        return Stated.of(memory) if is_own else None
    said = item.message
    return Stated(item.id, item.content, item.at, said.name, said.namespace) if said and said.role == "user" else None


def _item(memory: Memory) -> Item:
    return Item("memory", memory.id, memory.content, memory.valid_from, [], memory=memory)


def _later(
    caller: Caller, owner_id: UUID, statements: Sequence[Stated], filters: MemoryFilter | None
) -> dict[UUID, list[Memory]]:
    """By statement, newest first."""
    own = visible_memories(caller, [owner_id]).current().filter((filters or MemoryFilter()).condition())
    own = own.filter(document=None, valid_from__gt=min(one.at for one in statements)).exclude(
        origin__in=[Origin.SUMMARY, Origin.DERIVED]
    )
    likely = ExpressionWrapper(Q(change__gte=0.5) | Q(topic__in={one.topic for one in statements}), BooleanField())
    shown = ("content", "speaker", "namespace", "topic", "change", "origin", "valid_from", "event_at", "document")
    candidates = list(own.order_by(likely.desc(), "-valid_from").only(*shown)[:MAX_CANDIDATES])
    if not candidates:
        return {}
    doubted = Review.objects.filter(
        kind=Review.Kind.CONTRADICTION, settled_at=None, other__in=[one.id for one in statements]
    )
    in_review = set(doubted.values_list("other", "memory"))
    vectors = _vectors([*(one.id for one in statements), *(one.id for one in candidates)])
    words = {one.id: key_words(one.content[:READ_CHARACTERS]) for one in candidates}
    found = {}
    for one in statements:
        said, scores = key_words(one.text[:READ_CHARACTERS]), {}
        for memory in candidates:
            same_voice = memory.speaker == one.speaker or not (memory.speaker and one.speaker)
            if memory.valid_from > one.at and same_voice and memory.namespace == one.namespace:
                both = one.id in vectors and memory.id in vectors
                scores[memory] = (
                    (float(vectors[one.id] @ vectors[memory.id]) if both else SHARES_WORD)
                    + SAME_TOPIC * (memory.topic == one.topic and one.topic not in ("", "other"))
                    + TELLS_OF_CHANGE * memory.change
                    + SHARES_WORD * (not said.isdisjoint(words[memory.id]))
                    + IN_REVIEW * ((one.id, memory.id) in in_review)
                )
        best = [each for each in nlargest(FOR_EACH, scores, key=scores.__getitem__) if scores[each] >= one.least]
        found[one.id] = sorted(best, key=lambda each: each.valid_from)[::-1]
    return found


def _vectors(ids: Collection[UUID]) -> dict[UUID, Floats]:
    """That of each memory's or message's first chunk."""
    if (embedder := loaded_embedder()) is None:
        return {}
    chunks = Chunk.objects.filter(model=embedder.model_id).order_by()
    packed = Func("vector", function="halfvec_send", output_field=BinaryField())
    of_memories, of_messages = (
        chunks.filter(**{f"entry__{kind}__in": ids}).values_list(f"entry__{kind}", packed, "id")
        for kind in ("memory", "message")
    )
    rows = sorted(of_memories.union(of_messages, all=True), key=lambda row: -row[2])
    stored = [HalfVector.from_binary(vector).to_numpy() for _, vector, _ in rows]
    units = centred(embedder, np.array(stored, np.float32)) if rows else None
    return {} if units is None else dict(zip((row[0] for row in rows), units, strict=True))
