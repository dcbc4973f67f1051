"""Holds a relayed chat to the tenant's token caps, and counts what it spent."""

from collections.abc import Mapping, Sequence
from typing import Any

from memories.providers.chat.client import ChatModel
from memories.providers.chat.completions import token_counts
from memories.text.message_shapes import Item, content_text, tool_calls
from memories.text.token_count import count_tokens

CHARACTERS_PER_TOKEN = 4


def check_prompt(model: ChatModel, messages: Sequence[Item]) -> None:
    """By length alone, since counting a long history would delay its first token."""
    if model.meter:
        model.meter.check(max(sum(len(content_text(item)) for item in messages) // CHARACTERS_PER_TOKEN, 1))


def record_reply(model: ChatModel, prompt: Sequence[Item], reply: Item | None, usage: Mapping[str, Any]) -> None:
    """A stream has the server's own counts only if its client asked for them. Otherwise they are estimated."""
    read, written = token_counts({"usage": usage})
    if not (read or written):
        read, written = sum(map(_tokens, prompt)), _tokens(reply or {})
    if model.meter:
        model.meter.record(read, written)


def _tokens(item: Item) -> int:
    return count_tokens(content_text(item)) + sum(count_tokens(call.arguments) for call in tool_calls(item))
