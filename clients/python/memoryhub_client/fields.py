"""The optional fields of each call, for type checkers and editors."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, TypedDict

Json = dict[str, Any]
Time = datetime | str


class Owner(TypedDict, total=False):
    user_id: str | None
    agent_id: str | None


class MemoryFields(Owner, total=False):
    session_id: str | None
    team_id: str | None
    summary: str | None
    entities: Sequence[str]
    memory_type: str
    importance: float
    confidence: float
    access_scope: Literal["private", "team", "global"]
    namespace: str | None
    key: str | None
    pinned: bool
    metadata: Mapping[str, Any]
    event_at: Time | None
    valid_from: Time
    valid_to: Time | None
    expires_at: Time | None
    reason: str


class NewMemory(MemoryFields, total=False):
    source_message_ids: Sequence[str]
    event_id: str
    dedupe: bool
    reconcile: bool


class MemoryChange(MemoryFields, total=False):
    content: str


class Filters(Owner, total=False):
    session_id: str
    team_id: str
    memory_type: str
    status: str
    access_scope: str
    namespace: str
    namespace_prefix: str
    key: str
    entity: str
    pinned: bool
    created_after: Time
    created_before: Time


class RecallOptions(Owner, total=False):
    top_k: int
    include: Sequence[Literal["memories", "messages"]]
    filters: Mapping[str, Any]
    as_of: Time
    min_score: float
    rerank: bool
    explain: bool


class MessageOptions(Owner, total=False):
    namespace: str
    metadata: Mapping[str, Any]
    extract: bool


class ContextOptions(Owner, total=False):
    session_id: str
    max_tokens: int
    namespace: str
    top_k: int
    min_score: float
    filters: Mapping[str, Any]
    rewrite_query: bool
    include_query: bool
