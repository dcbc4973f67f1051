"""Restores a batch of a tenant's export. A row that is there already is left as it is."""

from dataclasses import dataclass
from itertools import groupby
from typing import Any
from uuid import UUID

from django.db import DataError, IntegrityError
from django.db.models import F, Value
from django.db.models.functions import Greatest

from audit.log import Log, audited
from memories.models import Memory, Session, Status, Subject
from memories.models.imports import Import
from memories.models.subject import EVERYONE
from memories.models.withdrawal import Withdrawal
from memories.privacy.redaction import policy_finder
from memories.store import index
from memories.store.access import Caller
from memories.store.adoption import adopt_memories, adopt_versions
from memories.store.policy import PersonalDataPolicy
from memories.store.subjects import Name, Ref, claim_subjects
from memories.transfer.importing.report import ERASED, REPEAT, Tally
from memories.transfer.importing.request import keyed
from memories.transfer.importing.withdrawn import Redactions
from memories.transfer.reading import Entry
from memories.transfer.records import TableRow
from memories.transfer.tenant.rows import checked_row
from memories.transfer.tenant.screening import mask_row, redact_row
from memories.transfer.tenant.tables import MEMORIES, MESSAGES, SOURCES, SUBJECTS, SUCCESSIONS, TABLES, VERSIONS, Table
from memories.visibility.withdrawing import follow_memories
from tenants.errors import Invalid, Refusal
from tenants.models import Scope


@dataclass
class _Row:
    entry: Entry
    table: Table
    values: dict[str, Any]
    vectors: index.Vectors | None = None

    @property
    def subjects(self) -> list[Ref]:
        if self.table is SUBJECTS:
            return [Name(self.values["kind"], self.values["external_id"])]
        fields = self.table.fields
        return [value for name, value in self.values.items() if value and fields[name].related_model is Subject]


class Restorer:
    """`add`, `prepare` and `finish` run outside any transaction; `write` inside the batch's."""

    def __init__(self, caller: Caller, upload: Import, tally: Tally) -> None:
        self._caller, self._upload, self._tally = caller, upload, tally
        self._redactions = Redactions(upload)
        self._masks = policy_finder(PersonalDataPolicy.current().kinds("mask", "reject"))
        self.owners: set[Ref] = set()
        self.others: set[Ref] = set()
        self._rows: list[_Row] = []
        self._message_ids: list[UUID] = []

    def add(self, entry: Entry, record: TableRow) -> None:
        try:
            self._caller.require(Scope.ADMIN)
            if record.table not in TABLES:
                raise Invalid("This installation does not know the table. Upgrade it first.")
            row = _Row(entry, TABLES[record.table], checked_row(TABLES[record.table], record.fields))
        except Refusal as refusal:
            self._tally.fail(entry, refusal.detail)
            return
        users = [ref.external_id for ref in row.subjects if isinstance(ref, Name) and ref.kind == Subject.Kind.USER]
        if any(keyed(user_id) in self._upload.barred for user_id in users):
            self._tally.skipped[ERASED] += 1
        else:
            mask_row(row.table.model, row.values, self._masks)
            self._rows.append(row)
            self.owners.update(ref for ref in row.subjects if ref != EVERYONE)
            self.others.add(EVERYONE)

    def prepare(self) -> None:
        if self._redactions:  # the backlog job embeds what is left of each text
            return
        memories = {row.values["id"]: row for row in self._rows if row.table is MEMORIES and not self._upload.dry_run}
        stored = set(Memory.objects.filter(id__in=memories).values_list("id", flat=True))
        if new := [row for memory_id, row in memories.items() if memory_id not in stored]:
            for row, vectors in zip(new, index.embed_texts([row.values["content"] for row in new]), strict=True):
                row.vectors = vectors

    def write(self) -> None:
        if not self._rows:
            return
        with audited(self._caller.actor) as log:
            subjects = claim_subjects(self.owners, self.others)
            for table, rows in groupby(self._rows, lambda row: row.table):
                objects = [(row, _build(row, subjects)) for row in rows]
                count = self._write_table(log, table, objects)
                self._tally.imported[table.name] += count
                if count:
                    log.add("import.restored", self._upload.id, table=table.name, count=count)

    def finish(self) -> None:
        if self._message_ids:
            index.embed_messages(self._message_ids)

    def _write_table(self, log: Log, table: Table, objects: list[tuple[_Row, Any]]) -> int:
        known, new = _identities(table, [made for _, made in objects]), []
        for row, made in objects:
            if _identity(table, made) in known:
                self._tally.skipped[REPEAT] += 1
            else:
                known.add(_identity(table, made))
                new.append((row, made))
        # A dry run has rolled back the earlier batches, so it can't follow links into them.
        if self._upload.dry_run:
            return len(new)
        linked = self._linked(table, new)
        for _, made in linked if self._redactions else ():
            redact_row(made, self._redactions)
        return self._insert(log, table, linked)

    def _linked(self, table: Table, objects: list[tuple[_Row, Any]]) -> list[tuple[_Row, Any]]:
        """The rows whose links all have their target, which is set on them. A link that may be null is dropped."""
        for name, field in table.fields.items():
            if field.related_model in (None, Subject):
                continue
            ids = [getattr(made, field.attname) for _, made in objects]
            targets = field.related_model.objects.only(*_needed(field.related_model)).in_bulk(filter(None, ids))
            kept = []
            for (row, made), target_id in zip(objects, ids, strict=True):
                if target_id is None or target_id in targets or field.remote_field.on_delete.__name__ == "SET_NULL":
                    setattr(made, name, targets.get(target_id))
                    kept.append((row, made))
                else:
                    self._tally.fail(row.entry, f"{name}: the row that it points at was not imported.")
            objects = kept
        return objects

    def _insert(self, log: Log, table: Table, objects: list[tuple[_Row, Any]]) -> int:
        """Together, or one by one if any of them clashes with what the tenant has."""
        try:
            with audited(log.actor) as inner:
                _save(inner, table, objects)
        except (IntegrityError, DataError, Refusal) as error:
            if len(objects) > 1:
                return sum(self._insert(log, table, [one]) for one in objects)
            clash = "The tenant has another row with the same name or number."
            self._tally.fail(objects[0][0].entry, error.detail if isinstance(error, Refusal) else clash)
            return 0
        if table is MESSAGES:
            self._message_ids += [made.id for _, made in objects]
        return len(objects)


def _build(row: _Row, subjects: dict[Ref, Subject]) -> Any:
    values = {}
    for name, value in row.values.items():
        field = row.table.fields[name]
        values[field.attname] = subjects[value].id if value and field.related_model is Subject else value
    if row.table is SUBJECTS:
        values["id"] = subjects[row.subjects[0]].id
    return row.table.model(**values)


def _needed(model: Any) -> list[str]:
    return [field.name for field in model._meta.concrete_fields if field.name in ("id", "owner", "version")]


def _columns(table: Table) -> list[str]:
    # A subject's row is made by the time it is locked. It is as exported once it has the export's time.
    return ["id", "created_at"] if table is SUBJECTS else [table.fields[name].attname for name in table.identity]


def _identity(table: Table, made: Any) -> tuple[Any, ...]:
    return tuple(getattr(made, column) for column in _columns(table))


def _identities(table: Table, objects: list[Any]) -> set[tuple[Any, ...]]:
    columns = _columns(table)
    filters = {f"{column}__in": {getattr(made, column) for made in objects} for column in columns[:2]}
    stored = table.model.objects.filter(**filters)
    return set((stored.exclude(superseded_by=None) if table is SUCCESSIONS else stored).values_list(*columns))


def _save(log: Log, table: Table, objects: list[tuple[_Row, Any]]) -> None:
    rows = [made for _, made in objects]
    # Erasure follows the owner, so a message must be in its own owner's session.
    if table is MESSAGES and any(row.session.owner_id != row.owner_id for row in rows):
        raise Invalid("session: it belongs to another owner.")
    if table is SUBJECTS:
        for subject in rows:  # A pause or a hold is taken over, never lifted.
            flags = {flag: True for flag in ("paused", "hold") if getattr(subject, flag)}
            Subject.objects.filter(id=subject.id).update(created_at=subject.created_at, **flags)
    elif table is MEMORIES:
        adopt_memories(rows, [row.vectors for row, _ in objects])
    elif table is SUCCESSIONS:
        for memory in rows:
            ended = Memory.objects.filter(id=memory.id, owner=memory.owner_id).exclude(status=Status.ACTIVE)
            if not ended.update(superseded_by=memory.superseded_by_id):
                raise Invalid("The memory was not imported, or is current in this tenant.")
    elif table is VERSIONS:
        if any(version.number > version.memory.version for version in rows):
            raise Invalid("The tenant has an earlier state of this memory, which is left as it is.")
        adopt_versions(log, rows)
    else:
        table.model.objects.bulk_create(rows)
    if table is MESSAGES:
        index.index_messages(rows)
        last_positions = {row.session_id: row.position for row in sorted(rows, key=lambda row: row.position)}
        for session_id, position in last_positions.items():
            Session.objects.filter(id=session_id).update(last_position=Greatest(F("last_position"), Value(position)))
    if table is SOURCES:
        said = list(Memory.objects.filter(id__in=[row.memory_id for row in rows if row.message_id]))
        index.refresh_memories(said)
        # An export may lack the withdrawals, and one that was traced before its sources came has missed them.
        follow_memories(said)
        Withdrawal.objects.filter(memory__in=said).update(traced_at=None)
