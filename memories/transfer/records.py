"""What the readers give: memories, conversations, and the rows that they left out or could not read."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from typing import Any, Literal

DateOrder = Literal["dmy", "mdy"]


class UnreadableFile(Exception):
    """The file, or the rest of it, can't be read. The message says why, and quotes none of its text."""


class TooBig(UnreadableFile):
    """The file is past one of the limits."""


class BadRow(Exception):
    """One item can't be read. The message says why, and quotes none of its text."""


@dataclass(frozen=True)
class ReadOptions:
    time_zone: tzinfo = UTC
    date_order: DateOrder | None = None
    encoding: str | None = None
    documents_only: bool = False


@dataclass(frozen=True)
class MemoryRecord:
    """Fields carry their names in the API. `source_id` is the id that the memory had in the other system."""

    content: str
    user_id: str | None = None
    agent_id: str | None = None
    session_id: str | None = None
    team_id: str | None = None
    source_id: str | None = None
    summary: str | None = None
    entities: tuple[str, ...] = ()
    memory_type: str | None = None
    importance: float | None = None
    confidence: float | None = None
    access_scope: str | None = None
    namespace: str | None = None
    key: str | None = None
    pinned: bool | None = None
    speaker: str | None = None
    status: str = "active"
    metadata: dict[str, Any] = field(default_factory=dict)
    created_at: datetime | None = None
    updated_at: datetime | None = None
    event_at: datetime | None = None
    valid_from: datetime | None = None
    valid_to: datetime | None = None
    expires_at: datetime | None = None
    source_message_ids: tuple[str, ...] = ()


@dataclass(frozen=True)
class DocumentRecord:
    """A whole file. A passage's `metadata` has its `page` or its `headings`."""

    name: str
    format: str
    passages: tuple[MemoryRecord, ...]
    pages: int | None = None
    pages_without_text: int = 0


@dataclass(frozen=True)
class MessageRecord:
    """`extra` holds the rest of a chat message, such as its tool calls."""

    role: str
    content: Any
    name: str | None = None
    created_at: datetime | None = None
    source_id: str | None = None
    extra: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Conversation:
    """Messages of one session, in order. A chat log with one message a row gives one of these for each row."""

    messages: tuple[MessageRecord, ...]
    session_id: str | None = None
    user_id: str | None = None
    agent_id: str | None = None
    namespace: str | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    extract: bool = True


@dataclass(frozen=True)
class TableRow:
    """A row of a tenant's export, to be restored as it was."""

    table: str
    fields: dict[str, Any]


@dataclass(frozen=True)
class Skipped:
    """`reason` is a code for the report, and `count` the memories or messages that it covers."""

    reason: str
    count: int = 1


@dataclass(frozen=True)
class Failed:
    reason: str


Record = MemoryRecord | DocumentRecord | Conversation | TableRow | Skipped | Failed


@dataclass(frozen=True)
class Position:
    """Where an item ends, so that reading can go on from there. It holds none of the file's text.

    `offset` counts characters, `container` is the offset of the JSON array around the item, and `item` counts the
    items read from this part of the file.
    """

    part: int = 0
    item: int = 0
    offset: int = 0
    container: int = -1
    ended: bool = False


@dataclass(frozen=True)
class Item:
    """One raw unit of a file: a row, a JSON value or a document. `value` is a `Failed` when it is malformed."""

    place: str
    value: Any
    end: Position
