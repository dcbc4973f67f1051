"""Writing new memories: retries, repeats, keys, lineage, first versions and the index, in one transaction."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any
from uuid import UUID

from django.utils import timezone

from audit.log import Log, audited
from memories.models import Memory, Message, Review, Source, Status, Subject, Version, WriteEvent
from memories.models.passage import UNLOCATED, Passage
from memories.store import index
from memories.store.access import Caller, check_sharing, lock_memory, owned_memories
from memories.store.drafts import Draft, Prepared, prepare
from memories.store.entities import link_entities
from memories.store.feedback import reinforce
from memories.store.fields import fingerprint, must_quarantine
from memories.store.quota import MemoryQuota
from memories.store.subjects import Ref, claim_subjects, writable
from memories.store.succession import take_key
from memories.store.versions import new_version
from memories.text.sameness import same_wording
from memories.visibility.withdrawing import follow_memories
from tenants.encryption import digest_of
from tenants.errors import Conflict, Invalid, Refusal

COPIED = {field.name for field in fields(Draft)} & {field.attname for field in Memory._meta.fields}


@dataclass(frozen=True)
class Written:
    """`created` is false when the write was a retry or a repeat, and `memory` is the one that was there."""

    memory: Memory
    created: bool
    masked: tuple[str, ...] = ()


def create_memory(caller: Caller, draft: Draft | Prepared | Refusal) -> Written:
    """Write one memory, or raise its refusal."""
    prepared = prepare([draft])[0] if isinstance(draft, Draft) else draft
    with audited(caller.actor):
        [outcome] = create_memories(caller, [prepared])
        if isinstance(outcome, Refusal):
            raise outcome
    return outcome


def create_memories(caller: Caller, items: Sequence[Prepared | Refusal]) -> list[Written | Refusal]:
    """Write in order, in one transaction. An item that is refused gives its refusal and leaves the others alone."""
    with audited(caller.actor) as log:
        batch = _Batch(caller, log, [item.draft for item in items if isinstance(item, Prepared)])
        outcomes = [batch.add(item) if isinstance(item, Prepared) else item for item in items]
        batch.flush()
    return outcomes


def add_spans(caller: Caller, memory_id: UUID, spans: Sequence[Passage]) -> Memory:
    """Record that these passages say what the memory says. If it is no longer current, they are withheld with it."""
    with audited(caller.actor) as log:
        memory = lock_memory(caller, memory_id)
        messages = Message.objects.filter(owner=memory.owner_id).in_bulk([span.message_id for span in spans])
        sources = [_source(memory, span, memory.content, messages) for span in spans]
        if Source.objects.bulk_create(_unrecorded(sources, {memory.id})):
            reinforce(log, [memory])
            index.refresh_memories([memory])
    return memory


class _Batch:
    """Locks the owners and reads all that the drafts could meet, so that each draft needs no query of its own."""

    def __init__(self, caller: Caller, log: Log, drafts: list[Draft]) -> None:
        self.caller, self.log = caller, log
        owners = {draft.owner for draft in drafts}
        others: set[Ref] = {ref for draft in drafts for ref in (draft.agent, draft.audience) if ref} - owners
        self.subjects = claim_subjects(owners, others)
        owner_ids = [self.subjects[owner].id for owner in owners if owner in self.subjects]
        memories = owned_memories(caller).filter(owner__in=owner_ids)

        self.alike: dict[str, list[Memory]] = defaultdict(list)
        prints = {fingerprint(draft.content) for draft in drafts}
        for memory in memories.current().filter(fingerprint__in=prints, document=None).order_by("created_at"):
            self.alike[memory.fingerprint].append(memory)

        digests = {digest_of(draft.event_id) for draft in drafts if draft.event_id}
        events = list(WriteEvent.objects.filter(owner__in=owner_ids, digest__in=digests))
        written = memories.in_bulk([event.memory_id for event in events if event.memory_id])
        self.events = {(event.owner_id, event.digest): written.get(event.memory_id) for event in events}

        cited = [span.message_id for draft in drafts for span in draft.spans]
        self.messages = Message.objects.filter(caller.owned()).only("owner_id", "text").in_bulk(cited)
        self.parents = memories.in_bulk([parent for draft in drafts for parent in draft.parents])

        self.new: list[tuple[Memory, index.Vectors | None]] = []
        self.repeated: list[Memory] = []
        self.quota = MemoryQuota()
        self.rows: dict[Any, list[Any]] = defaultdict(list)

    def add(self, item: Prepared) -> Written | Refusal:
        try:
            return self._write(item)
        except Refusal as refusal:
            return refusal

    def _write(self, item: Prepared) -> Written:
        draft = item.draft
        owner = writable(self.subjects.get(draft.owner))
        event = (owner.id, digest_of(draft.event_id))
        if draft.event_id and event in self.events:
            earlier = self.events[event]
            if earlier is None:
                raise Conflict("event_id: already used for a memory that is no longer available.", "event_used")
            return Written(earlier, False, item.masked)

        memory = self._build(draft, owner)
        if memory.status == Status.ACTIVE and must_quarantine(self.caller, memory):
            memory.status = Status.QUARANTINED
        repeat = self._repeat_of(memory) if draft.dedupe and memory.status == Status.ACTIVE else None
        sources = self._sources(draft, repeat or memory)
        if not repeat:
            self.quota.take_one()
        self.rows[Source] += sources
        if draft.event_id:
            self.events[event] = repeat or memory
            self.rows[WriteEvent].append(WriteEvent(owner=owner, digest=event[1], memory=repeat or memory))
        if repeat:
            self.repeated.append(repeat)
        else:
            self._store(memory, item)
        return Written(repeat or memory, repeat is None, item.masked)

    def _build(self, draft: Draft, owner: Subject) -> Memory:
        audience = self.subjects.get(draft.audience)
        if audience is None:
            raise Invalid("team_id: there is no such team.")
        check_sharing(self.caller, owner, audience)
        label = self.subjects.get(draft.agent) if draft.agent else None
        created_at = draft.created_at or timezone.now()
        worked_out = {
            "owner": owner,
            "audience": audience,
            "agent": owner if owner.kind == Subject.Kind.AGENT else label,
            "fingerprint": fingerprint(draft.content),
            "entities": list(draft.entities),
            "valid_from": draft.valid_from or min(created_at, draft.valid_to or created_at),
            "created_at": created_at,
            "updated_at": created_at,
        }
        return Memory(**{name: getattr(draft, name) for name in COPIED} | worked_out)

    def _repeat_of(self, memory: Memory) -> Memory | None:
        same = ("owner_id", "audience_id", "namespace", "key", "speaker", "status")
        alike = (old for old in self.alike[memory.fingerprint] if same_wording(old.content, memory.content))
        return next((old for old in alike if all(getattr(old, name) == getattr(memory, name) for name in same)), None)

    def _sources(self, draft: Draft, memory: Memory) -> list[Source]:
        sources = [_source(memory, span, draft.content, self.messages) for span in draft.spans]
        for parent_id in draft.parents:
            if parent_id not in self.parents or self.parents[parent_id].owner_id != memory.owner_id:
                raise Invalid("A source of this memory is gone, or is not its owner's.", "unknown_source")
            sources.append(Source(owner_id=memory.owner_id, memory=memory, parent_id=parent_id))
        return sources

    def _store(self, memory: Memory, item: Prepared) -> None:
        if memory.key and memory.status == Status.ACTIVE:
            if any((new.owner_id, new.key) == (memory.owner_id, memory.key) for new, _ in self.new):
                self.flush()
            self._forget(take_key(self.log, memory, by_date=item.draft.valid_from is not None))
        self.new.append((memory, item.vectors))
        self.rows[Version].append(new_version(self.log, memory, "created", item.draft.reason, origin=memory.origin))
        if memory.status == Status.QUARANTINED:
            self.rows[Review].append(Review(kind=Review.Kind.QUARANTINE, memory=memory))
        if not (memory.document_id or (memory.expires_at and memory.expires_at <= timezone.now())):
            self.alike[memory.fingerprint].append(memory)

    def _forget(self, superseded: list[Memory]) -> None:
        """Later drafts are no repeats of what this batch has just superseded."""
        for old in superseded:
            self.alike[old.fingerprint] = [memory for memory in self.alike[old.fingerprint] if memory.id != old.id]

    def flush(self) -> None:
        memories = [memory for memory, _ in self.new]
        Memory.objects.bulk_create(memories, batch_size=500)
        if self.repeated:
            self.rows[Source] = _unrecorded(self.rows[Source], {memory.id for memory in self.repeated})
        for model, rows in self.rows.items():
            model.objects.bulk_create(rows, batch_size=500)
        if memories:
            index.index_memories(memories, [vectors for _, vectors in self.new])
            link_entities(memories, new=True)
            follow_memories([one for one in memories if one.status != Status.ACTIVE or one.valid_to or one.expires_at])
        reinforce(self.log, self.repeated)
        if cited := {source.memory for source in self.rows[Source]}.intersection(self.repeated):
            index.refresh_memories(cited)
        self.new, self.repeated, self.rows = [], [], defaultdict(list)


def _source(memory: Memory, span: Passage, content: str, messages: dict[UUID, Message]) -> Source:
    message = messages.get(span.message_id)
    if message is None or message.owner_id != memory.owner_id:
        raise Invalid("source_message_ids: one of them is not a message of this owner.", "unknown_source")
    start, end = span.start, span.end
    if end == UNLOCATED:
        found = message.text.find(content)
        start, end = (0, len(message.text)) if found < 0 else (found, found + len(content))
    return Source(
        owner_id=memory.owner_id, memory=memory, version=memory.version, message=message, start=start, end=end
    )


def _unrecorded(sources: list[Source], memory_ids: set[UUID]) -> list[Source]:
    link = ("memory_id", "message_id", "parent_id", "start", "end")
    known = set(Source.objects.filter(memory__in=memory_ids).values_list(*link)) if sources else set()
    by_link = {tuple(getattr(source, name) for name in link): source for source in sources}
    return [source for key, source in by_link.items() if key not in known]
