"""The rule applied to JSON: a message as it was sent, a tool's arguments, and a session's working state."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from memories.models import Message, Session
from memories.models.withdrawal import Withdrawal
from memories.store.policy import mask_repeats
from memories.store.secrets import loaded
from memories.text import message_shapes
from memories.text.sentences import Span
from memories.visibility.clues import Clues
from memories.visibility.rule import GAP, LAPSES, hidden_spans, shown

LATEST_WITHDRAWALS = 1000
READ_CHARACTERS = 20_000


class AgentNotes:
    """What an agent wrote for itself has no sentences to trace, so it is compared by words as it is read."""

    def __init__(self, session: Session) -> None:
        self.owner_id, self.secrets = session.owner_id, loaded(session.secrets)

    def shown(self, value: Any, label: str = "") -> Any:
        """The JSON value, with a gap for each string or number that repeats what was taken back."""
        if isinstance(value, dict):
            return {name: self.shown(item, name) for name, item in value.items() if not self._says_it(name)}
        if isinstance(value, list):
            return [self.shown(item, label) for item in value]
        if value is None or isinstance(value, bool) or self._clues == []:
            return value
        text = f"{label.replace('_', ' ')} {value}"[:READ_CHARACTERS]
        return GAP if self._clues is None or any(clues.are_in(text, share=0.5) for clues in self._clues) else value

    def shown_arguments(self, arguments: str) -> str:
        arguments = mask_repeats(arguments, self.secrets)
        if self._clues == []:
            return arguments
        with suppress(ValueError, RecursionError):
            value = json.loads(arguments)
            return arguments if (visible := self.shown(value)) == value else json.dumps(visible, ensure_ascii=False)
        return arguments if self.shown(arguments) == arguments else "{}"

    def _says_it(self, name: str) -> bool:
        return any(clues.are_all_in(name.replace("_", " ")) for clues in self._clues or ())

    @cached_property
    def _clues(self) -> list[Clues] | None:
        """None while a withdrawal is untraced, when anything may repeat it."""
        taken_back = Withdrawal.objects.filter(owner=self.owner_id).exclude(cause__in=LAPSES).order_by("-created_at")
        rows = list(taken_back.values_list("traced_at", "clues")[:LATEST_WITHDRAWALS])
        return [Clues(**packed) for _, packed in rows if packed] if all(traced for traced, _ in rows) else None


def shown_items(messages: Sequence[Message]) -> list[dict[str, Any]]:
    """One session's messages, each in the shape in which it was sent."""
    if not messages:
        return []
    hidden, notes = hidden_spans(message.id for message in messages), AgentNotes(messages[0].session)
    return [_shown_item(one.payload, one.text, hidden.get(one.id, ()), notes) for one in messages]


def _shown_item(item: Mapping[str, Any], text: str, spans: Sequence[Span], notes: AgentNotes) -> dict[str, Any]:
    """If any of its text is hidden, what is left is its only content."""
    visible = _with_arguments(mask_repeats(dict(item), notes.secrets), notes.shown_arguments)
    if visible.get("type") == "reasoning":
        return visible | {name: notes.shown(visible[name]) for name in ("summary", "content") if name in visible}
    if spans:
        name = "content" if "role" in item else "output"
        left = shown(text, spans) or GAP
        as_parts = (
            isinstance(item.get(name), list)
            and item.get("type") == "message"
            and message_shapes.role_of(item) == "assistant"
        )
        visible[name] = [{"type": "output_text", "text": left, "annotations": []}] if as_parts else left
        visible.pop("refusal", None)
    return visible


def _with_arguments(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, list):
        return [_with_arguments(item, change) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        name: change(item) if name == "arguments" and isinstance(item, str) else _with_arguments(item, change)
        for name, item in value.items()
    }
