"""Forgetting what a backend or a tool describes or points at."""

from dataclasses import dataclass
from typing import Any

from memories.conversations.forgetting.action import Reach, Targets, find_targets, forget
from memories.conversations.forgetting.wording import topics_of
from memories.models import Memory, Message
from memories.store.access import Caller
from memories.store.fields import check_json
from memories.store.policy import screen
from memories.store.subjects import Ref, find_subject
from memories.visibility.meaning import Meaning
from memories.visibility.rule import hidden_spans, visible_parts
from tenants.errors import Invalid

MAX_DESCRIPTION = 2000


@dataclass(frozen=True)
class Described:
    reach: Reach | None
    targets: Targets

    def preview(self) -> list[dict[str, Any]]:
        """What `forget` would give, each item with as much of its text as may be shown."""
        memories = self.targets.memories(self.reach) if self.reach else []
        shown = {memory.id: memory.content for memory in memories if memory.status == "active" and not memory.stale}
        items = self._items(memories)
        return [
            item | {"content": shown.get(item.get("memory_id")) or self._said(item.get("message_id"))} for item in items
        ]

    def forget(self) -> list[dict[str, Any]]:
        return self._items(forget(self.reach, self.targets)) if self.reach and self.targets else []

    def _items(self, memories: list[Memory]) -> list[dict[str, Any]]:
        return [
            *({"kind": "memory", "memory_id": memory.id} for memory in memories),
            *({"kind": "message", "message_id": message_id} for message_id in self.targets.texts),
        ]

    def _said(self, message_id: Any) -> str:
        text, hidden = self.targets.texts.get(message_id, ""), hidden_spans([message_id] if message_id else [])
        own = sorted(passage for passage in self.targets.passages if passage.message_id == message_id)
        outside = ([(0, start), (end, len(text)), *hidden.get(message_id, ())] for _, start, end in own)
        return " ".join(part.of(text) for spans in outside for part in visible_parts(text, spans))


def find_described(caller: Caller, owner_ref: Ref, query: str) -> Described:
    """Call it outside any transaction."""
    check_json(query, "query")
    topics = topics_of(screen(query, reject=False).value)
    if not topics:
        raise Invalid('query: say what to forget, such as "my gate code". To forget everything, erase the user.')
    if (owner := find_subject(owner_ref)) is None:
        return Described(None, Targets())
    reach = Reach(caller, owner)
    return Described(reach, find_targets(reach, topics, Meaning()))


def whole_message(caller: Caller, message: Message) -> Described:
    targets = Targets()
    targets.add(message)
    return Described(Reach(caller, message.owner), targets)
