"""Stores a version of a document in one step: passages that it no longer has are superseded, and the others stay."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from django.db.models import Q, QuerySet
from django.utils import timezone

from audit.log import Log, audited
from memories.models import AccessScope, Memory, Origin, Status, Subject, WriteEvent
from memories.models.document import MAX_NAME, PASSAGE_KIND, Document
from memories.models.subject import EVERYONE
from memories.store import index, subjects
from memories.store.access import Caller, check_sharing
from memories.store.create import Written, create_memories
from memories.store.drafts import Draft, Prepared, prepare
from memories.store.fields import check_fields, check_names, fingerprint, stored_key
from memories.store.lifecycle import delete_memories
from memories.store.lineage import outdate_derived
from memories.store.subjects import Ref
from memories.store.versions import save_changes
from memories.transfer.importing.report import NO_TEXT, REPEAT, Tally
from memories.transfer.importing.request import keyed
from memories.transfer.records import DocumentRecord, MemoryRecord
from tenants.encryption import digest_of
from tenants.errors import Conflict, Invalid, Refusal
from tenants.models import Scope

# The new passages past so many are found by keyword at once, and by meaning once the backlog job has embedded them.
EMBEDDED_AT_ONCE = 200
REASON = "A new version of the document was sent."
_PLACE = ("page", "headings")
Outcome = TypeVar("Outcome", Prepared, Written)


@dataclass(frozen=True)
class Shelf:
    """Whose a document is, and who recalls it. Its name is its identity there."""

    owner: Ref
    agent: Ref | None
    team: Ref | None
    access_scope: str
    namespace: str

    @classmethod
    def of(cls, caller: Caller, row: MemoryRecord, team_id: str | None) -> "Shelf":
        """A team owns the document that is sent for it with no user or agent."""
        team = subjects.team(team_id) if team_id else None
        if team and not (caller.user(row.user_id) or caller.agent(row.agent_id)):
            caller.require(Scope.ADMIN)
            return cls(team, None, team, AccessScope.TEAM, row.namespace or "")
        party = caller.party(row.user_id, row.agent_id)
        scope = AccessScope.TEAM if team else row.access_scope or AccessScope.PRIVATE
        return cls(party.owner, party.agent, team, scope, row.namespace or "")

    @property
    def audience(self) -> Ref:
        return self.draft("").audience

    def draft(self, content: str) -> Draft:
        fixed = {"memory_type": "knowledge", "kind": PASSAGE_KIND, "origin": Origin.IMPORTED, "dedupe": False}
        return Draft(content=content, **vars(self), **fixed)  # type: ignore[arg-type]

    def holds(self) -> Q:
        """The condition for its documents, and for their passages."""
        held = subjects.matching(self.audience, "audience__") & Q(namespace=self.namespace, owner__erased_at=None)
        if self.audience == EVERYONE:  # these are recalled through every agent
            return held
        return held & (subjects.matching(self.agent, "agent__") if self.agent else Q(agent=None))


@dataclass(frozen=True)
class DocumentPassage:
    content: str
    place: dict[str, object]
    row_key: str
    """By this an import knows the same text as a memory outside any document, as a person's export brings it."""


class Edition:
    """Make it outside any transaction, since that embeds. Lock its `owners`, and then `write` it."""

    def __init__(
        self, caller: Caller, shelf: Shelf, name: str, passages: Sequence[DocumentPassage], *, embed: bool
    ) -> None:
        if len(name) > MAX_NAME:
            raise Invalid(f"name: longer than the limit of {MAX_NAME:,} characters.")
        check_fields({"namespace": shelf.namespace})
        check_names(shelf.owner, shelf.agent, shelf.team)
        self._caller, self._shelf, self._name = caller, shelf, stored_key(name)
        # Text that stands twice, as a notice on every page does, is stored once.
        self._passages = list({one.content: one for one in reversed(passages)}.values())[::-1]
        drafts = [
            replace(shelf.draft(one.content), metadata={"document": self._name, **one.place}) for one in self._passages
        ]
        outcomes = prepare(drafts, embed=False)
        self._items = [_accepted(one, item) for one, item in zip(self._passages, outcomes, strict=True)]
        former = list(self._former_passages().exclude(status=Status.SUPERSEDED).values_list("owner", "fingerprint"))
        self.owners: set[Ref] = {shelf.owner, *filter(None, [shelf.team]), *(owner for owner, _ in former)}
        self.others: set[Ref] = set(filter(None, [shelf.agent, shelf.audience]))
        known = {mark for _, mark in former}
        texts = [item.draft.content for item in self._items if fingerprint(item.draft.content) not in known]
        texts = texts[:EMBEDDED_AT_ONCE] if embed else []
        vectors = dict(zip(texts, index.embed_texts(texts), strict=True)) if texts else {}
        self._items = [replace(item, vectors=vectors.get(item.draft.content)) for item in self._items]

    def write(self, record: DocumentRecord, tally: Tally) -> Document:
        """All of it, or nothing if a passage is refused."""
        with audited(self._caller.actor) as log:
            claimed = subjects.claim_subjects(self.owners, self.others)
            owner, audience = subjects.writable(claimed.get(self._shelf.owner)), claimed[self._shelf.audience]
            check_sharing(self._caller, owner, audience)
            agent = claimed.get(self._shelf.agent) if self._shelf.agent else None
            document, is_new = self._claim_document(owner, audience, agent)
            former = list(document.passages.exclude(status=Status.SUPERSEDED).order_by("created_at"))
            subjects.lock_subjects({memory.owner_id for memory in former})
            kept, waiting = self._compare(document, owner, former)
            outcomes = create_memories(self._caller, [item for _, item in waiting])
            written = [_accepted(passage, one) for (passage, _), one in zip(waiting, outcomes, strict=True)]
            moved = _move(log, kept)
            staying = {memory.id for memory, _ in kept}
            gone = [memory for memory in former if memory.id not in staying]
            superseded = self._retire(log, gone, written)
            if is_new or written or moved or superseded:
                document.owner, document.format, document.pages = owner, record.format, record.pages
                document.version, document.updated_at = document.version + (not is_new), timezone.now()
                document.save()
                counts = {"version": document.version, "added": len(written), "superseded": superseded}
                log.add("document.created" if is_new else "document.replaced", document.id, owner.id, **counts)
        tally.imported["memories"] += len(written)
        tally.skipped.update({REPEAT: len(self._items) - len(written), NO_TEXT: record.pages_without_text})
        tally.superseded += superseded
        tally.masked.update({kind for one in written for kind in one.masked})
        return document

    def _namesakes(self) -> QuerySet[Document]:
        return Document.objects.filter(self._shelf.holds(), name=self._name)

    def _loose_passages(self) -> Q:
        """Those that name the file and are linked to no document, as a person's export brings them."""
        named = Q(document=None, origin=Origin.IMPORTED, memory_type="knowledge", metadata__document=self._name)
        return named & self._shelf.holds() & subjects.matching(self._shelf.owner, "owner__")

    def _former_passages(self) -> QuerySet[Memory]:
        linked = Q(document__in=list(self._namesakes().values_list("id", flat=True)))
        return Memory.objects.filter(linked | self._loose_passages())

    def _claim_document(self, owner: Subject, audience: Subject, agent: Subject | None) -> tuple[Document, bool]:
        namesakes = list(self._namesakes().order_by("created_at"))
        if self._namesakes().filter(self._caller.owned()).count() < len(namesakes):
            raise Conflict("name: someone else has shared a document of this name. Choose another.", "name_taken")
        document, *twins = namesakes or [
            Document.objects.create(
                owner=owner,
                audience=audience,
                agent=agent,
                namespace=self._shelf.namespace,
                name=self._name,
            )
        ]
        # Two users who each had the file may have been merged since.
        Memory.objects.filter(Q(document__in=twins) | self._loose_passages()).update(**_link_to(document))
        Document.objects.filter(id__in=[twin.id for twin in twins]).delete()
        return document, not namesakes

    def _compare(
        self, document: Document, owner: Subject, former: list[Memory]
    ) -> tuple[list[tuple[Memory, Prepared]], list[tuple[DocumentPassage, Prepared]]]:
        """The passages that stay, and those to write. One that was edited, deleted or erased is not brought back."""
        keys = [keyed(str(document.id), passage.content) for passage in self._passages]
        digests = [digest_of(key) for key in (*keys, *(passage.row_key for passage in self._passages))]
        events = WriteEvent.objects.filter(Q(memory__document=document) | Q(memory__document=None), owner=owner)
        came_as = dict(events.filter(digest__in=digests).values_list("digest", "memory"))
        by_id = {memory.id: memory for memory in former}
        by_text = {memory.content: memory for memory in former if memory.owner_id == owner.id}
        kept, waiting = [], []
        for passage, item, key in zip(self._passages, self._items, keys, strict=True):
            earlier = [came_as[digest] for digest in map(digest_of, (key, passage.row_key)) if digest in came_as]
            if memory := by_id.get(earlier[0]) if earlier else by_text.get(item.draft.content):
                kept.append((memory, item))
            elif earlier:
                Memory.objects.filter(id=earlier[0], document=None).update(**_link_to(document))
            else:
                draft = replace(item.draft, document_id=document.id, event_id=key)
                waiting.append((passage, replace(item, draft=draft)))
        return kept, waiting

    def _retire(self, log: Log, gone: list[Memory], written: list[Written]) -> int:
        """Each is succeeded by the new passage in its place, if there is only one."""
        delete_memories(self._caller, [one.id for one in gone if one.status == Status.QUARANTINED], REASON)
        ended = [memory for memory in gone if memory.status in (Status.ACTIVE, Status.ARCHIVED)]
        successors = {_place_of(one.memory): one.memory for one in written}
        crowding, now = Counter(_place_of(one.memory) for one in written), timezone.now()
        for memory in ended:
            place = _place_of(memory)
            memory.status, memory.valid_to = Status.SUPERSEDED, max(memory.valid_from, now)
            memory.superseded_by = successors[place] if crowding[place] == 1 else None
        save_changes(log, ended, ["status", "valid_to", "superseded_by"], "superseded", REASON)
        outdate_derived(ended)
        WriteEvent.objects.filter(memory__in=ended).delete()  # a later version may say it again
        return len(ended)


def _move(log: Log, kept: list[tuple[Memory, Prepared]]) -> int:
    """Text that is unchanged may be on another page now."""
    moved = []
    for memory, item in kept:
        if (page := item.draft.metadata.get("page")) != memory.metadata.get("page"):
            memory.metadata = {**memory.metadata, "page": page}
            moved.append(memory)
    save_changes(log, moved, ["metadata"], "updated", REASON, changed=["metadata"])
    return len(moved)


def _link_to(document: Document) -> dict[str, object]:
    return {"document": document, "kind": PASSAGE_KIND}


def _place_of(memory: Memory) -> str:
    return repr([memory.owner_id, *map(memory.metadata.get, _PLACE)])


def _accepted(passage: DocumentPassage, outcome: Outcome | Refusal) -> Outcome:
    if isinstance(outcome, Refusal):
        where = f" It is on page {page}." if (page := passage.place.get("page")) else ""
        raise Invalid(f"{outcome.detail}{where} No part of the document was stored.", outcome.code)
    return outcome
