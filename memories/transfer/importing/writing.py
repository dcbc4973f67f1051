"""Writes a batch of memories and conversations through the store's own write functions."""

from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from functools import reduce
from operator import or_
from typing import Any, TypeVar
from uuid import UUID

from django.utils import timezone

from memories.conversations.messages import MAX_MESSAGES, NewMessage, add_messages
from memories.models import Memory, Message, Origin, Status, Subject, WriteEvent
from memories.models.imports import Import
from memories.models.passage import Passage
from memories.store import subjects
from memories.store.access import Caller
from memories.store.create import create_memories
from memories.store.drafts import Draft, Prepared, prepare
from memories.store.fields import check_names
from memories.store.lifecycle import delete_memories
from memories.store.subjects import Name, Ref
from memories.transfer.formats.own_export import NAME as OWN_FORMAT
from memories.transfer.formats.turns import UNNAMED
from memories.transfer.importing.documents import DocumentPassage, Edition, Shelf
from memories.transfer.importing.identity import as_uuid, earlier_sightings, memory_key, message_key, session_of
from memories.transfer.importing.report import ERASED, REPEAT, SESSION_ERASED, Tally
from memories.transfer.importing.request import ImportRequest, keyed
from memories.transfer.importing.withdrawn import Redactions, session_bar
from memories.transfer.reading import Entry
from memories.transfer.records import Conversation, DocumentRecord, MemoryRecord, MessageRecord, UnreadableFile
from tenants.encryption import digest_of
from tenants.errors import Refusal
from tenants.models import Job

Owned = TypeVar("Owned", MemoryRecord, Conversation)
_COPIED = {field.name for field in fields(MemoryRecord)} & {field.name for field in fields(Draft)}


@dataclass(frozen=True)
class _Destination:
    user_id: str | None
    agent_id: str | None
    session_id: str
    namespace: str
    extract: bool


@dataclass
class _Said:
    """A message on its way in. `counted` if its key must also tell which of several identical ones it is."""

    entry: Entry
    message: NewMessage
    counted: bool


class Writer:
    """`add`, `prepare` and `number` run outside any transaction; `write` inside the batch's."""

    def __init__(self, caller: Caller, request: ImportRequest, upload: Import, tally: Tally) -> None:
        self._caller, self._request, self._upload, self._tally = caller, request, upload, tally
        self._redactions = Redactions(upload)
        self.owners: set[Ref] = set()
        self.others: set[Ref] = set()
        self._memories: list[tuple[Entry, MemoryRecord, Draft]] = []
        self._prepared: list[tuple[Entry, MemoryRecord, Prepared]] = []
        self._documents: list[tuple[Entry, DocumentRecord, Edition]] = []
        self.sightings: dict[str, int] = {}
        self._messages: dict[_Destination, list[_Said]] = defaultdict(list)

    def add(self, entry: Entry, record: MemoryRecord | Conversation | DocumentRecord) -> None:
        try:
            if isinstance(record, DocumentRecord):
                self._add_document(entry, record)
            elif isinstance(record, MemoryRecord):
                self._add_memory(entry, self._with_defaults(record))
            else:
                self._add_conversation(entry, self._with_defaults(record))
        except Refusal as refusal:
            self._fail(entry, refusal)

    def _fail(self, entry: Entry, refusal: Refusal) -> None:
        """When one document was all that was sent, its refusal is the job's."""
        if self._request.documents_only and not entry.file:
            raise UnreadableFile(refusal.detail)
        self._tally.fail(entry, refusal.detail)

    def _with_defaults(self, record: Owned) -> Owned:
        request, user, agent = self._request, self._caller.bound_user, self._caller.bound_agent
        return replace(
            record,
            user_id=record.user_id or request.user_id or (user.external_id if user else None),
            agent_id=record.agent_id or request.agent_id or (agent.external_id if agent else None),
            namespace=record.namespace or request.namespace,
        )

    def _why_barred(self, record: Owned, session_id: str | None) -> str | None:
        barred = self._upload.barred
        if barred and keyed(record.user_id) in barred:
            return ERASED
        return (
            SESSION_ERASED if barred and session_id and session_bar(_owner_of(record), session_id) in barred else None
        )

    def _add_memory(self, entry: Entry, record: MemoryRecord) -> None:
        if reason := self._why_barred(record, record.session_id):
            self._tally.skipped[reason] += 1
            return
        # A deleted memory is kept, in the trash, only where it must go on withholding the message that it came from.
        if record.status == Status.DELETED and not record.source_message_ids:
            self._tally.skipped["deleted"] += 1
            return
        if not record.access_scope:
            record = replace(record, team_id=record.team_id or self._request.team_id)
        record = replace(
            record, access_scope=record.access_scope or ("team" if record.team_id else self._request.access_scope)
        )
        # By the row as the file has it, so that importing the file again does not bring redacted text back.
        event_id = memory_key(record)
        texts = _COPIED.intersection(Memory.inventory.text)
        record = replace(record, **{name: self._redacted(record, getattr(record, name)) for name in texts})
        party = self._caller.party(record.user_id, record.agent_id)
        ended = record.updated_at or record.created_at or timezone.now()
        given = {name: value for name in _COPIED if (value := getattr(record, name)) is not None}
        draft = replace(
            Draft(party.owner, **given),
            agent=party.agent,
            team=subjects.team(record.team_id) if record.team_id else None,
            origin=Origin.IMPORTED,
            # With a date, a keyed memory takes its place in the key's history, whatever the order of the rows.
            valid_from=record.valid_from or (record.created_at if record.key and not record.valid_to else None),
            valid_to=record.valid_to or (ended if record.status == Status.SUPERSEDED else None),
            event_id=event_id,
            status=Status.ARCHIVED if record.status == Status.DELETED else record.status,
        )
        self._memories.append((entry, record, draft))

    def _add_document(self, entry: Entry, record: DocumentRecord) -> None:
        request = self._request
        rows = [replace(self._with_defaults(row), access_scope=request.access_scope) for row in record.passages]
        whose = rows[0]
        if reason := self._why_barred(whose, None):
            self._tally.skipped[reason] += len(rows)
            return
        shelf = Shelf.of(self._caller, whose, request.team_id)
        name = self._redacted(whose, record.name if entry.file else request.document_name or record.name)
        passages = [
            DocumentPassage(self._redacted(row, row.content), self._redacted(row, row.metadata), memory_key(row))
            for row in rows
        ]
        edition = Edition(self._caller, shelf, name, passages, embed=not self._upload.dry_run)
        self.owners |= edition.owners
        self.others |= edition.others
        self._documents.append((entry, record, edition))

    def _add_conversation(self, entry: Entry, record: Conversation) -> None:
        if reason := self._why_barred(record, session_of(record)):
            self._tally.skipped[reason] += len(record.messages)
            return
        party = self._caller.party(record.user_id, record.agent_id)
        owner = party.owner
        check_names(owner)
        self.owners.add(owner)
        if isinstance(party.agent, Name):
            with suppress(Refusal):  # each of the messages is refused for it later
                check_names(party.agent)
                self.others.add(party.agent)
        extract = record.extract and self._request.extract
        namespace, metadata = (self._redacted(record, value) for value in (record.namespace or "", record.metadata))
        destination = _Destination(record.user_id, record.agent_id, session_of(record), namespace, extract)
        whole, seen = (record.session_id or "").startswith(UNNAMED), Counter[str]()
        here = _already_here(Message, owner, [message.source_id for message in record.messages if not record.extract])
        for message in record.messages:
            if as_uuid(message.source_id) in here:
                self._tally.skipped[REPEAT] += 1
                continue
            key = message_key(record, message)
            seen[key] += 1
            item = self._redacted(record, _item(message))
            new = NewMessage(item, message.created_at, f"{key}:{seen[key]}" if whole else key, metadata)
            self._messages[destination].append(_Said(entry, new, counted=not (whole or message.source_id)))

    def _redacted(self, record: Owned, value: Any) -> Any:
        return self._redactions.apply(_owner_of(record), value)

    def prepare(self) -> None:
        """Check, screen and embed the memories. Those that are stored already are not embedded again."""
        stored = _stored_keys([draft for _, _, draft in self._memories])
        waiting = []
        for entry, record, draft in self._memories:
            ours = entry.format == OWN_FORMAT and _already_here(Memory, draft.owner, [record.source_id])
            if ours or (not draft.key and digest_of(draft.event_id) in stored):
                self._tally.skipped[REPEAT] += 1
            else:
                waiting.append((entry, record, draft))
        outcomes = prepare([draft for _, _, draft in waiting], embed=not self._upload.dry_run)
        for (entry, record, draft), outcome in zip(waiting, outcomes, strict=True):
            if isinstance(outcome, Refusal):
                self._tally.fail(entry, outcome.detail)
            else:
                self.owners.add(draft.owner)
                self.others.update(filter(None, [draft.agent, draft.audience]))
                self._prepared.append((entry, record, outcome))

    def number(self) -> None:
        """Tell identical rows apart where their order matters: messages, and the values of a key."""
        counted = [said for group in self._messages.values() for said in group if said.counted]
        for said, number in zip(counted, self._count([said.message.source_id for said in counted]), strict=True):
            said.message = replace(said.message, source_id=f"{said.message.source_id}:{number}")
        keyed_drafts = [item.draft.event_id for _, _, item in self._prepared if item.draft.key]
        numbers = iter(self._count(keyed_drafts))
        for at, (entry, record, item) in enumerate(self._prepared):
            if item.draft.key:
                draft = replace(item.draft, event_id=f"{item.draft.event_id}:{next(numbers)}")
                self._prepared[at] = entry, record, replace(item, draft=draft)

    def _count(self, keys: list[str]) -> list[int]:
        """For each key in turn, how many times the import has now met it."""
        self.sightings = earlier_sightings(self._upload, keys) | self.sightings
        numbers = []
        for key in keys:
            self.sightings[key] = self.sightings.get(key, 0) + 1
            numbers.append(self.sightings[key])
        return numbers

    def write(self) -> None:
        for destination, all_said in self._messages.items():
            group = self._not_imported_before(destination, all_said)
            for start in range(0, len(group), MAX_MESSAGES):
                self._write_messages(destination, group[start : start + MAX_MESSAGES])
        if self._prepared:
            self._write_memories()
        for entry, record, edition in self._documents:
            try:
                document = edition.write(record, self._tally)
                self._tally.document_ids += [] if self._upload.dry_run else [str(document.id)]
            except Refusal as refusal:
                self._fail(entry, refusal)

    def _events_of(self, destination: _Destination, group: list[_Said]) -> list[WriteEvent]:
        """A record of each message, which outlives it, so that importing the file again does not undo an erasure."""
        owner = subjects.find_subject(self._caller.party(destination.user_id, destination.agent_id).owner)
        return [WriteEvent(owner=owner, digest=digest_of(f"message:{said.message.source_id}")) for said in group]

    def _not_imported_before(self, destination: _Destination, group: list[_Said]) -> list[_Said]:
        events = self._events_of(destination, group)
        stored = WriteEvent.objects.filter(owner=events[0].owner_id, digest__in=[event.digest for event in events])
        known = set(stored.values_list("digest", flat=True))
        new = [said for said, event in zip(group, events, strict=True) if event.digest not in known]
        self._tally.skipped[REPEAT] += len(group) - len(new)
        return new

    def _write_memories(self) -> None:
        items = [_with_sources(item, record) for _, record, item in self._prepared]
        trash = []
        for (entry, record, _), outcome in zip(self._prepared, create_memories(self._caller, items), strict=True):
            if isinstance(outcome, Refusal) and outcome.code != "event_used":
                self._tally.fail(entry, outcome.detail)
            elif isinstance(outcome, Refusal) or not outcome.created:
                self._tally.skipped[REPEAT] += 1
            else:
                self._tally.imported["memories"] += 1
                self._tally.masked.update(outcome.masked)
                trash += [outcome.memory.id] if record.status == Status.DELETED else []
        if trash:
            delete_memories(self._caller, trash)

    def _write_messages(self, destination: _Destination, group: list[_Said]) -> None:
        """All or nothing, so a refused group is halved until the messages at fault are found."""
        try:
            added = add_messages(self._caller, messages=[said.message for said in group], **vars(destination))
        except Refusal as refusal:
            if len(group) > 1 and refusal.detail.startswith(("messages.", "metadata")):
                self._write_messages(destination, group[: len(group) // 2])
                self._write_messages(destination, group[len(group) // 2 :])
                return
            for said in group:
                self._tally.fail(said.entry, refusal.detail.replace("messages.0", "message", 1))
        else:
            WriteEvent.objects.bulk_create(self._events_of(destination, group), ignore_conflicts=True)
            if added.new_ids:  # by this the import knows the job's failure for its own
                Job.objects.filter(id=added.job.id).update(args=added.job.args | {"import_id": str(self._upload.id)})
            self._tally.imported["messages"] += len(added.new_ids)
            self._tally.skipped[REPEAT] += len(group) - len(added.new_ids)
            self._tally.masked.update(added.masked)


def _owner_of(record: MemoryRecord | Conversation) -> Name:
    return subjects.user(record.user_id) if record.user_id else subjects.agent(record.agent_id or "")


def _item(message: MessageRecord) -> dict[str, Any]:
    """With no role, `extra` is the whole item as it was first sent."""
    if not message.role:
        return message.extra
    named = {"name": message.name} if message.name else {}
    return {"role": message.role, "content": message.content, **named, **message.extra}


def _stored_keys(drafts: list[Draft]) -> set[str]:
    if not drafts:
        return set()
    owners = Subject.objects.filter(reduce(or_, map(subjects.matching, {draft.owner for draft in drafts})))
    events = WriteEvent.objects.filter(owner__in=owners, digest__in={digest_of(draft.event_id) for draft in drafts})
    return set(events.values_list("digest", flat=True))


def _already_here(model: type[Memory | Message], owner: Ref, source_ids: list[str | None]) -> set[UUID]:
    """For a person's export that is brought back to the tenant that it came from."""
    ids = [found for found in map(as_uuid, source_ids) if found]
    return set(model.objects.filter(subjects.matching(owner, "owner__"), id__in=ids).values_list("id", flat=True))


def _with_sources(item: Prepared, record: MemoryRecord) -> Prepared:
    """Links a memory to its messages, so that they are withheld when it is no longer current."""
    if not record.source_message_ids:
        return item
    keys = [digest_of(keyed(source_id)) for source_id in record.source_message_ids]
    messages = Message.objects.filter(subjects.matching(item.draft.owner, "owner__"), source_key__in=keys)
    spans = [Passage(message_id) for message_id in messages.values_list("id", flat=True)]
    return replace(item, draft=replace(item.draft, spans=spans))
