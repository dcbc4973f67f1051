"""Fills a tenant quickly, straight through the index, with vectors made from a few thousand real ones.

Each item joins the start of one real turn to the end of another, and its vector is a blend of theirs. So words and
vectors are spread as real ones are, and no two items are the same. Import this once Django is set up.
"""

import random
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from functools import cached_property
from itertools import count, islice

import numpy as np
from django.db import transaction

from benchmarks.sets import Person, Turn
from memories.models import AccessScope, Memory, Message, Session, Subject
from memories.models.index import Entry
from memories.models.subject import EVERYONE
from memories.providers.embedder import get_embedder
from memories.store.index import index_memories, index_messages
from memories.store.vectors import Floats, Vectors, save_vectors

SESSION_TURNS = 20
BATCH = 2000


class Filler:
    def __init__(self, people: list[Person]) -> None:
        self.turns = [turn for person in people for turn in person.turns]
        self.embedder, self.rng = get_embedder(wait=True), random.Random(1)

    @cached_property
    def vectors(self) -> Floats:
        return self.embedder.embed([f"{turn.name}: {turn.text}" for turn in self.turns])

    def add_messages(self, user: str, total: int) -> None:
        """A kept installation that has this user already is left as it is."""
        owner, new = Subject.objects.get_or_create(kind=Subject.Kind.USER, external_id=user)
        made = islice(self._blends(), total if new else 0)
        while batch := list(islice(made, BATCH)):
            sessions = {turn.session: Session(owner=owner, external_id=turn.session) for turn, _ in batch}
            messages = [
                Message(
                    session=sessions[turn.session],
                    owner=owner,
                    position=int(turn.label),
                    payload={},
                    role=turn.role,
                    name=turn.name,
                    text=turn.text,
                    created_at=turn.at,
                )
                for turn, _ in batch
            ]
            with transaction.atomic():
                Session.objects.bulk_create(sessions.values())
                index_messages(Message.objects.bulk_create(messages))
                entries = dict(Entry.objects.filter(message__in=messages).values_list("message_id", "id"))
                save_vectors({entries[each.id]: vectors for each, (_, vectors) in zip(messages, batch, strict=True)})

    def add_global_memories(self, total: int) -> None:
        owner, new = Subject.objects.get_or_create(kind=Subject.Kind.AGENT, external_id="librarian")
        Subject.objects.get_or_create(id=EVERYONE, kind=Subject.Kind.TENANT)
        shared = {"owner": owner, "audience_id": EVERYONE, "access_scope": AccessScope.GLOBAL}
        self._add_memories(total if new else 0, shared)

    def add_memories(self, user: str, total: int) -> None:
        owner, _ = Subject.objects.get_or_create(kind=Subject.Kind.USER, external_id=user)
        self._add_memories(0 if owner.memories.exists() else total, {"owner": owner, "audience": owner})

    def _add_memories(self, total: int, whose: dict[str, object]) -> None:
        made = islice(self._blends(), total)
        while batch := list(islice(made, BATCH)):
            memories = [Memory(content=turn.text, valid_from=turn.at, created_at=turn.at, **whose) for turn, _ in batch]
            with transaction.atomic():
                index_memories(Memory.objects.bulk_create(memories), [vectors for _, vectors in batch])

    def _blends(self) -> Iterator[tuple[Turn, Vectors]]:
        """Sessions of turns that followed one another, each turn with another's ending."""
        for session in count():
            start, shift = self.rng.randrange(len(self.turns) - SESSION_TURNS), timedelta(self.rng.uniform(-180, 180))
            for position in range(SESSION_TURNS):
                first, second = start + position, self.rng.randrange(len(self.turns))
                head, tail = self.turns[first].text.split(), self.turns[second].text.split()
                text = " ".join(head[: len(head) // 2 + 1] + tail[len(tail) // 2 + 1 :])
                vector = self.vectors[first] + np.float32(0.8) * self.vectors[second]
                at = self.turns[start].at + shift
                turn = replace(self.turns[first], label=str(position), session=f"s{session}", text=text, at=at)
                yield turn, Vectors(self.embedder.model_id, (vector / np.linalg.norm(vector))[None])
