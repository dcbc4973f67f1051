"""Forgetting what a backend or a tool describes or points at."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.utils import timezone

from memories.conversations.forgetting.action import forget
from memories.conversations.forgetting.matching import Wanted
from memories.conversations.forgetting.targets import Reach, Targets, find_targets
from memories.conversations.forgetting.wording import EXCEPT, topics_of
from memories.models import Memory, Message
from memories.store.access import Caller
from memories.store.fields import check_json
from memories.store.policy import screen
from memories.store.subjects import Ref, find_subject
from memories.text.folding import fold
from memories.text.lists import PICKS
from memories.visibility.meaning import Meaning
from memories.visibility.rule import GAP, hidden_spans, visible_parts
from tenants.errors import Invalid

MAX_DESCRIPTION = 2000


@dataclass(frozen=True)
class Described:
    reach: Reach | None
    targets: Targets

    def preview(self) -> list[dict[str, Any]]:
        """What `forget` would give, each item with as much of its text as may be shown."""
        memories = self.targets.memories(self.reach) if self.reach else []
        texts = [GAP if one.why_not_current(timezone.now()) else one.content for one in memories]
        texts += map(self._said, self.targets.texts)
        return [item | {"content": text} for item, text in zip(self._items(memories), texts, strict=True)]

    def forget(self) -> list[dict[str, Any]]:
        return self._items(forget(self.reach, self.targets)) if self.reach and self.targets else []

    def _items(self, memories: list[Memory]) -> list[dict[str, Any]]:
        return [
            *({"kind": "memory", "memory_id": memory.id} for memory in memories),
            *({"kind": "message", "message_id": message_id} for message_id in self.targets.texts),
        ]

    def _said(self, message_id: UUID) -> str:
        text, hidden = self.targets.texts[message_id], hidden_spans([message_id]).get(message_id, ())
        outside = ([(0, start), (end, len(text)), *hidden] for start, end in self.targets.spans[message_id])
        return " ".join(part.of(text) for spans in outside for part in visible_parts(text, spans)) or GAP


def find_described(caller: Caller, owner_ref: Ref, query: str) -> Described:
    """Call it outside any transaction."""
    check_json(query, "query")
    topics = topics_of(query := screen(query, reject=False).value)
    if EXCEPT.search(fold(query)):
        raise Invalid("query: name what to forget, and no exception to it. Try it with dry_run.")
    if not topics_of(PICKS.sub(" ", fold(query))):
        raise Invalid('query: say what to forget, such as "my gate code". To forget everything, erase the user.')
    if (owner := find_subject(owner_ref)) is None:
        return Described(None, Targets())
    reach = Reach(caller, owner)
    return Described(reach, find_targets(reach, Wanted(query, topics), Meaning()))


def whole_message(caller: Caller, message: Message) -> Described:
    targets = Targets()
    targets.add(message)
    return Described(Reach(caller, message.owner), targets)
