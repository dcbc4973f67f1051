"""Every stored copy of some text among a subject's rows: finding them, rewriting them, and what must follow."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db import IntegrityError, transaction

from audit.log import Log
from memories.models import Memory, Message, Version
from memories.models.passage_model import PassageModel
from memories.privacy.inventory import Table, personal_tables, rows_of, tables
from memories.privacy.leftover_fields import drop_cut_names
from memories.privacy.spans import Finder, Hit, Shift, rewrite
from memories.store import index
from memories.store.entities import link_entities
from memories.store.fields import fingerprint
from memories.store.versions import bind, save_changes
from memories.text.message_shapes import spoken_text
from memories.text.token_count import count_tokens

PAGE = 500
_SNAPSHOT_TEXT = sorted(Memory.inventory.text)


@dataclass(frozen=True)
class Copy:
    """A field of a row that holds the text, and its value without it."""

    model: Table
    row_id: Any
    owner_id: UUID
    field: str
    value: Any
    hits: Sequence[Hit]


def searched_part(model: Table, field: str, value: Any) -> Any:
    """A version's snapshot also holds dates, numbers and enums, which must stay valid."""
    if model is Version and field == "snapshot":
        return [value.get(name) for name in _SNAPSHOT_TEXT]
    return value


def find_copies(subject_ids: Collection[UUID], find: Finder) -> Iterator[Copy]:
    for model in personal_tables():
        if model.inventory.text:
            yield from copies_in(rows_of(model, subject_ids), find)


def copies_in(rows: Any, find: Finder, fields: Sequence[str] = ()) -> Iterator[Copy]:
    model = rows.model
    fields = fields or model.inventory.text
    for row_id, owner_id, *values in rows.values_list("pk", model.inventory.person, *fields).iterator(PAGE):
        for field, value in zip(fields, values, strict=True):
            rewritten, hits = rewrite(searched_part(model, field, value), find) if value else (value, [])
            if not hits:
                continue
            if model is Version and field == "snapshot":
                rewritten = value | {n: new for n, new in zip(_SNAPSHOT_TEXT, rewritten, strict=True) if n in value}
            yield Copy(model, row_id, owner_id, field, rewritten, hits)


def count_rows(copies: Collection[Copy]) -> dict[str, int]:
    """How many rows of each kind the copies are in."""
    return dict(Counter(kind for kind, _ in {(copy.model.inventory.kind, copy.row_id) for copy in copies}))


def rewrite_copies(log: Log, copies: Sequence[Copy], find: Finder) -> None:
    """Save the copies, with their owners locked, and bring in line all that is computed from them."""
    by_model: dict[Table, dict[Any, dict[str, Copy]]] = defaultdict(lambda: defaultdict(dict))
    for copy in copies:
        by_model[copy.model][copy.row_id][copy.field] = copy
    # A memory's new version must come after its old ones are bound anew.
    for model in sorted(by_model, key=lambda model: model is Memory):
        ids = sorted(by_model[model])
        for first in range(0, len(ids), PAGE):
            rows = list(model._base_manager.filter(pk__in=ids[first : first + PAGE]))
            for row in rows:
                _assign(row, by_model[model][row.pk])
            if model is Memory:
                _save_memories(log, rows)
            elif model is Version:
                _save_versions(log, rows, by_model[model])
            elif model is Message:
                _save_messages(rows, by_model[model], find)
            else:
                for row in rows:
                    _save_other(row, list(by_model[model][row.pk]))
    drop_cut_names(_cut_contents(copies))


def _cut_contents(copies: Sequence[Copy]) -> dict[UUID, set[tuple[str, str]]]:
    """Before and after, by memory. Its newest version repeats its content, so the versions give them all."""
    cut = {copy.row_id: copy for copy in copies if copy.model is Version and copy.field == "content"}
    contents = defaultdict(set)
    for version_id, memory_id in Version.objects.filter(id__in=cut).values_list("id", "memory"):
        contents[memory_id].add((cut[version_id].hits[0].text, cut[version_id].value))
    return contents


def _assign(row: Any, copies: dict[str, Copy]) -> None:
    for name, copy in copies.items():
        limit = row._meta.get_field(name).max_length
        setattr(row, name, copy.value[:limit] if limit else copy.value)


def _save_memories(log: Log, memories: list[Memory]) -> None:
    for memory in memories:
        memory.fingerprint = fingerprint(memory.content)
    # A new version makes a client that still holds the old text fail its If-Match.
    save_changes(log, memories, [*Memory.inventory.text, "fingerprint"], "redacted")
    index.index_memories(memories, [None] * len(memories))
    link_entities(memories)


def _save_versions(log: Log, versions: list[Version], copies: dict[Any, dict[str, Copy]]) -> None:
    memories = Memory.objects.only("owner_id").in_bulk({version.memory_id for version in versions})
    for version in versions:
        if "content" in copies[version.id]:
            version.memory = memories[version.memory_id]
            bind(log, version, "version_redacted")
    Version.objects.bulk_update(versions, [*Version.inventory.text, "binding_key"], batch_size=100)


def _save_messages(messages: list[Message], copies: dict[Any, dict[str, Copy]], find: Finder) -> None:
    shifts = {}
    for message in messages:
        if "text" in copies[message.id]:
            shifts[message.id] = Shift(copies[message.id]["text"].hits[0].cuts)
            if find(spoken_text(message.payload), ""):
                # The text runs across the parts of the item as sent, so the parts give way to the whole.
                message.payload["content" if "role" in message.payload else "output"] = message.text
        message.token_count = count_tokens(message.text)
    Message.objects.bulk_update(messages, [*Message.inventory.text, "token_count"], batch_size=100)
    _shift_spans(shifts)
    index.index_messages(messages)


def _shift_spans(shifts: dict[UUID, Shift]) -> None:
    model: Any
    for model in [table for table in tables() if issubclass(table, PassageModel)]:
        rows = list(model.objects.filter(message__in=shifts).only("message", "start", "end"))
        for row in rows:
            row.start, row.end = shifts[row.message_id].span(row.start, row.end)
        model.objects.bulk_update(rows, ["start", "end"], batch_size=PAGE)


def _save_other(row: Any, fields: list[str]) -> None:
    changes = {name: getattr(row, name) for name in fields}
    changes |= {name: None for name in row.inventory.derived if row._meta.get_field(name).null}
    changes |= {f"{name}_version": getattr(row, f"{name}_version") + 1 for name in fields if _has_counter(row, name)}
    stored = type(row)._base_manager.filter(pk=row.pk)
    try:
        with transaction.atomic():
            stored.update(**changes)
    except IntegrityError:
        # Two names that had to differ were redacted alike.
        names = [name for name in fields if row._meta.get_field(name).max_length]
        stored.update(**changes | {name: f"{changes[name][:100]} {row.pk}" for name in names})


def _has_counter(row: Any, field: str) -> bool:
    return isinstance(getattr(row, f"{field}_version", None), int)
