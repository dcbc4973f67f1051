"""OpenAI's chat format, as in fine-tuning files: an object with `messages`, each with a role and content."""

from collections.abc import Iterator
from typing import Any

from memories.transfer.formats import values
from memories.transfer.formats.rows import Row, message_of
from memories.transfer.formats.times import Times
from memories.transfer.formats.turns import conversation
from memories.transfer.records import BadRow, Record

NAME = "openai-chat"


def matches(item: dict[str, Any]) -> bool:
    return _messages(item) is not None


def read(item: dict[str, Any], times: Times) -> Iterator[Record]:
    yield read_turns(item, _messages(item) or [], times)


def read_turns(item: dict[str, Any], turns: list[Any], times: Times) -> Record:
    """The object around the turns may name their user, session and time."""
    outer = Row(item, times)
    messages, moment = [], outer.created_at()
    for number, turn in enumerate(turns, 1):
        try:
            if not isinstance(turn, dict):
                raise BadRow("an object with a role and content was expected.")
            if message := message_of(Row(turn, times), moment):
                messages.append(message)
                moment = message.created_at
        except BadRow as error:
            raise BadRow(f"Message {number}: {error}") from None
    return conversation(
        messages,
        session_id=outer.id("session_id"),
        user_id=outer.id("user_id"),
        agent_id=outer.id("agent_id"),
        namespace=outer.id("namespace"),
        metadata=values.mapping(outer.get("metadata"), "metadata"),
        title=item.get("title"),
    )


def _messages(item: dict[str, Any]) -> list[Any] | None:
    lists = (value for key, value in item.items() if isinstance(value, list) and key.lower() in ("messages", "消息"))
    return next(lists, None)
