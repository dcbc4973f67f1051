"""Flat rows, from a table or JSON: a message if the row says who spoke, else a memory."""

import re
from collections.abc import Iterator
from datetime import date, datetime, time
from typing import Any

from memories.transfer.files.columns import has_text, map_columns, names_a_memory
from memories.transfer.files.tables import is_blank
from memories.transfer.formats import values
from memories.transfer.formats.times import Times
from memories.transfer.records import BadRow, Conversation, MemoryRecord, MessageRecord, Record, Skipped

_TOOL_KEYS = ("tool_calls", "tool_call_id", "function_call")
_STATUSES = {"active", "superseded", "archived", "quarantined", "deleted"}
_STATUS_NAMES = {
    "有效": "active",
    "已取代": "superseded",
    "已归档": "archived",
    "已隔离": "quarantined",
    "已删除": "deleted",
}
_SCOPE_NAMES = {"私有": "private", "团队": "team", "全局": "global"}
_TYPE_NAMES = {
    "偏好": "preference",
    "事实": "fact",
    "实体": "entity",
    "事件": "event",
    "项目": "project",
    "任务": "task",
}
_TYPE_NAMES |= {"知识": "knowledge", "错误": "error", "摘要": "summary", "反思": "reflection", "技能": "skill"}
_CLOCK_ONLY = re.compile(r"\s*(?:[上下]午)?\s*\d{1,2}[:：]\d\d(?:[:：]\d\d)?\s*(?:[ap]m)?\s*", re.IGNORECASE)


class Row:
    """A row's values by field. It notes which were asked for, so that the rest can be kept as metadata."""

    def __init__(self, cells: dict[str, Any], times: Times) -> None:
        self.cells = cells
        self.columns = map_columns(tuple(cells))
        self._times = times
        self._used: set[str] = set()

    def peek(self, field: str) -> Any:
        return self.cells[self.columns[field]] if field in self.columns else None

    def get(self, field: str) -> Any:
        self._used.add(self.columns.get(field, ""))
        return self.peek(field)

    def text(self, field: str) -> str | None:
        return values.text(self.get(field), field)

    def id(self, field: str) -> str | None:
        return values.identifier(self.get(field), field)

    def time(self, field: str) -> datetime | None:
        return self._times.read(self.get(field), field)

    def created_at(self) -> datetime | None:
        """From one column, or from a date column and a time column."""
        day, clock = self.get("created_at"), self.peek("time")
        if is_blank(day):
            return self.time("time")
        if isinstance(clock, time) or (isinstance(clock, str) and _CLOCK_ONLY.fullmatch(clock)):
            day = f"{day.isoformat()[:10] if isinstance(day, date) else day} {self.get('time')}"
        return self._times.read(day, "created_at")

    def metadata(self) -> dict[str, Any]:
        given = values.mapping(self.get("metadata"), "metadata")
        unused = {name: cell for name, cell in self.cells.items() if name not in self._used and not is_blank(cell)}
        return values.storable({name: cell for name, cell in unused.items() if name not in _TOOL_KEYS}) | given


def read(cells: dict[str, Any], times: Times) -> Iterator[Record]:
    row = Row(cells, times)
    if "content" not in row.columns and has_text(row.columns):
        yield _exchange(row)
    elif _is_message(row):
        message = message_of(row)
        yield _conversation(row, [message]) if message else Skipped("empty")
    elif "content" in row.columns:
        yield memory_of(row)
    else:
        raise BadRow("No text was found. It needs a field named content, text, memory or message.")


def _is_message(row: Row) -> bool:
    if names_a_memory(row.columns.get("content", "")):
        return False
    if "speaker" in row.columns or values.role(row.peek("name")):
        return True
    # Beside a memory's own columns, "role" may be a person's job.
    return "role" in row.columns and (bool(values.role(row.peek("role"))) or "memory_type" not in row.columns)


def memory_of(row: Row) -> MemoryRecord:
    if not (content := row.text("content")):
        raise BadRow("content: it is empty.")
    memory_type, scope = (values.keyword(row.get(field), field) for field in ("memory_type", "access_scope"))
    return MemoryRecord(
        content,
        user_id=row.id("user_id"),
        agent_id=row.id("agent_id"),
        session_id=row.id("session_id"),
        team_id=row.id("team_id"),
        source_id=row.id("source_id"),
        summary=row.text("summary"),
        entities=values.names(row.get("entities"), "entities"),
        memory_type=memory_type and _TYPE_NAMES.get(memory_type, memory_type),
        importance=values.fraction(row.get("importance"), "importance"),
        confidence=values.fraction(row.get("confidence"), "confidence"),
        access_scope=scope and _SCOPE_NAMES.get(scope, scope),
        namespace=row.id("namespace"),
        key=row.id("key"),
        pinned=values.flag(row.get("pinned"), "pinned"),
        status=_status(row),
        created_at=row.created_at(),
        updated_at=row.time("updated_at"),
        event_at=row.time("event_at"),
        valid_from=row.time("valid_from"),
        valid_to=row.time("valid_to"),
        expires_at=row.time("expires_at"),
        metadata=row.metadata(),
    )


def _status(row: Row) -> str:
    """A status that is not one of ours, such as a task's "done", stays in the metadata."""
    label = str(row.peek("status")).strip().lower()
    status = _STATUS_NAMES.get(label, label)
    if status not in _STATUSES:
        return "active"
    row.get("status")
    return status


def message_of(row: Row, moment: datetime | None = None) -> MessageRecord | None:
    """None for a turn that says nothing. `moment` stands in for a missing time."""
    role, name = _speaker(row)
    content = row.get("content")
    content = values.storable(content) if isinstance(content, list) else values.text(content, "content")
    extra = values.storable({key: row.cells[key] for key in _TOOL_KEYS if row.cells.get(key)})
    if not content and not extra:
        return None
    return MessageRecord(role, content, name, row.created_at() or moment, row.id("source_id"), extra)


def _speaker(row: Row) -> tuple[str, str | None]:
    """A speaker that is not a role is a person's name."""
    given, labels = row.text("role"), [label for label in (row.text("speaker"), row.text("name")) if label]
    role = values.role(given) or next(filter(None, map(values.role, labels)), None)
    name = next((label for label in labels if not values.role(label)), None)
    if role is None and (given or name is None):
        raise BadRow("role: user, assistant, system or tool was expected. Put people's names in a speaker column.")
    return role or "user", name


def _exchange(row: Row) -> Record:
    moment = row.created_at()
    said = (("user", row.text("question")), ("assistant", row.text("answer")))
    messages = [MessageRecord(role, text, created_at=moment) for role, text in said if text]
    return _conversation(row, messages) if messages else Skipped("empty")


def _conversation(row: Row, messages: list[MessageRecord]) -> Conversation:
    return Conversation(
        tuple(messages),
        session_id=row.id("session_id"),
        user_id=row.id("user_id"),
        agent_id=row.id("agent_id"),
        namespace=row.id("namespace"),
        metadata=row.metadata(),
    )
