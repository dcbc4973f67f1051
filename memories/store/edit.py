"""Editing a memory, and reverting it to an earlier version."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.utils import timezone

from audit.log import audited
from memories.models import WRITABLE_FIELDS, AccessScope, Memory, Origin, Review, Status, Subject, Version
from memories.models.subject import EVERYONE
from memories.store import index
from memories.store.access import Caller, check_sharing, get_owned_memory, lock_memories, lock_memory
from memories.store.fields import audience_of, check_fields, fingerprint, must_quarantine, screen_fields
from memories.store.lineage import mark_corrected, outdate_derived
from memories.store.quota import MemoryQuota
from memories.store.subjects import claim_subjects, writable
from memories.store.succession import retake_key
from memories.store.versions import save_changes
from memories.text.dates import find_periods
from memories.text.entities.lost import lost_names
from memories.text.sameness import same_wording
from tenants.errors import Conflict, Invalid, StaleVersion
from tenants.lookup import first_or_404
from tenants.models import Scope

REVERTED = ("summary", "entities", "metadata", "memory_type", "importance", "confidence", "event_at")
EDITABLE = {*WRITABLE_FIELDS, "content", "session_id", "team", "agent"}
IDENTITY = {"content", "audience", "namespace", "key"}


@dataclass(frozen=True)
class Edited:
    memory: Memory
    masked: tuple[str, ...] = ()


@dataclass(frozen=True)
class Edit:
    """Changes that have been checked and screened for personal data."""

    changes: Mapping[str, Any]
    reason: str
    masked: tuple[str, ...]


def edit_memory(
    caller: Caller,
    memory_id: UUID,
    changes: Mapping[str, Any],
    reason: str = "",
    *,
    expected_version: int | None = None,
) -> Edited:
    """`changes` names fields of `EDITABLE`; `team` and `agent` take a subject's `Ref`. No change makes no version."""
    edit = check_edit(changes, reason)
    return _save(caller, memory_id, edit, _embed(edit), expected_version, "updated")


def save_edit(caller: Caller, memory_id: UUID, edit: Edit, vectors: index.Vectors | None) -> Edited:
    """For a caller that is inside a transaction, and so has embedded the new content already."""
    return _save(caller, memory_id, edit, vectors, None, "updated")


def edit_memories(caller: Caller, edits: Sequence[tuple[UUID, Edit]]) -> list[Edited]:
    """Make every edit, or none."""
    embedded = [(memory_id, edit, _embed(edit)) for memory_id, edit in edits]
    with audited(caller.actor):
        _make_subjects([edit for _, edit in edits])
        lock_memories(caller, [memory_id for memory_id, _ in edits])
        return [_save(caller, memory_id, edit, vectors, None, "updated") for memory_id, edit, vectors in embedded]


def revert_memory(
    caller: Caller, memory_id: UUID, number: int, reason: str = "", *, expected_version: int | None = None
) -> Edited:
    """Bring back what a version said, as a new version. A deleted or archived memory is restored too."""
    content = _version(get_owned_memory(caller, memory_id), number).content
    embedded = {content: index.embed_texts([content])[0]}
    with audited(caller.actor):
        # Read it again under the lock: a redaction may have rewritten the version since.
        version = _version(lock_memory(caller, memory_id), number)
        fields = [field for field in Memory._meta.fields if field.name in REVERTED and field.name in version.snapshot]
        kept = {field.name: field.to_python(version.snapshot[field.name]) for field in fields}
        edit = check_edit({"content": version.content, **kept}, reason)
        return _save(caller, memory_id, edit, embedded.get(edit.changes["content"]), expected_version, "reverted")


def reactivate(caller: Caller, memory: Memory) -> set[str]:
    """Make a memory current again, and name the fields to save. Only an admin releases one from quarantine.

    One that was quarantined or superseded when it was deleted comes out of the trash as that.
    """
    if memory.status == Status.QUARANTINED or must_quarantine(caller, memory):
        caller.require(Scope.ADMIN)
    if memory.status == Status.DELETED:
        MemoryQuota().take_one()
        kept = memory.versions.exclude(snapshot__status=Status.DELETED).order_by("number").last()
        before = kept.snapshot.get("status") if kept else None
        if before == Status.QUARANTINED:
            Review.objects.create(kind=Review.Kind.QUARANTINE, memory=memory)
        if before in (Status.QUARANTINED, Status.SUPERSEDED):
            memory.status, memory.deleted_at = before, None
            return {"status", "deleted_at"}
    if memory.status == Status.SUPERSEDED or memory.superseded_by_id:
        memory.valid_to = memory.superseded_by = None
    if memory.expires_at and memory.expires_at <= timezone.now():
        memory.expires_at = None
    memory.status, memory.deleted_at = Status.ACTIVE, None
    return {"status", "deleted_at", "valid_to", "superseded_by", "expires_at"}


def check_version(memory: Memory, expected: int | None) -> None:
    if expected is not None and expected != memory.version:
        raise StaleVersion(f"If-Match: the memory has changed, and is now at version {memory.version}.")


def check_rights(caller: Caller, memory: Memory) -> None:
    """A shared memory is changed only by those who could share it now. A pause stops keys, not staff or the person."""
    if caller.actor.kind == "key":
        writable(memory.owner)
    if Scope.ADMIN not in caller.scopes:
        check_sharing(caller, memory.owner, memory.audience)


def check_unique(memory: Memory) -> None:
    same = {name: getattr(memory, name) for name in ("owner", "audience", "namespace", "key", "speaker", "fingerprint")}
    alike = Memory.objects.current().filter(**same, document=memory.document_id).exclude(id=memory.id)
    if any(same_wording(content, memory.content) for content in alike.values_list("content", flat=True)):
        raise Conflict("content: this would repeat an active memory of the same owner.", "duplicate")


def _version(memory: Memory, number: int) -> Version:
    return first_or_404(memory.versions.filter(number=number), "version: this memory has no such version.")


def check_edit(changes: Mapping[str, Any], reason: str = "") -> Edit:
    if unknown := changes.keys() - EDITABLE:
        raise Invalid(f"{min(unknown)}: this field can't be changed.")
    check_fields({**changes, "reason": reason})
    screened, masked = screen_fields({**changes, "reason": reason})
    reason = screened.pop("reason", "")
    return Edit({**changes, **screened}, reason, masked)


def _embed(edit: Edit) -> index.Vectors | None:
    return index.embed_texts([edit.changes["content"]])[0] if "content" in edit.changes else None


def _save(
    caller: Caller, memory_id: UUID, edit: Edit, vectors: index.Vectors | None, expected: int | None, action: str
) -> Edited:
    with audited(caller.actor) as log:
        _make_subjects([edit])
        memory = lock_memory(caller, memory_id)
        check_version(memory, expected)
        check_rights(caller, memory)
        if memory.status == Status.DELETED and action != "reverted":
            raise Conflict("This memory is deleted. Restore it first.", "memory_deleted")
        changed = _apply(memory, edit.changes)
        if action == "reverted" and memory.status in (Status.DELETED, Status.ARCHIVED):
            changed |= reactivate(caller, memory)
        if not changed:
            return Edited(memory, edit.masked)
        if "audience" in changed:
            check_sharing(caller, memory.owner, memory.audience)
        if memory.status == Status.ACTIVE and changed & (IDENTITY | {"status"}):
            check_unique(memory)
        if (
            "content" in changed
            and memory.status in (Status.ACTIVE, Status.ARCHIVED)
            and must_quarantine(caller, memory)
        ):
            memory.status = Status.QUARANTINED
            changed.add("status")
            Review.objects.create(kind=Review.Kind.QUARANTINE, memory=memory)
        save_changes(
            log, [memory], [*changed, "fingerprint"], action, edit.reason, vectors=[vectors], changed=sorted(changed)
        )
        if "content" in changed:
            mark_corrected(memory)
        if changed & {"content", "audience", "agent", "namespace", "expires_at", "valid_to"}:
            outdate_derived([memory])
        if memory.status == Status.ACTIVE and changed & {"namespace", "key", "status"}:
            retake_key(log, memory)
    return Edited(memory, edit.masked)


def _make_subjects(edits: Sequence[Edit]) -> None:
    """Call it before any owner is locked."""
    named = {edit.changes.get(field) for edit in edits for field in ("agent", "team")}
    if any(edit.changes.get("access_scope") == AccessScope.GLOBAL for edit in edits):
        named.add(EVERYONE)
    claim_subjects([], filter(None, named))


def outdated_by(memory: Memory, content: str) -> dict[str, Any]:
    """New values for what described the old text, and would go on answering for it. Tags that it did not name stay."""
    if same_wording(content, memory.content):
        return {}
    lost = lost_names(memory.entities, f"{memory.content}\n{memory.summary}", content)
    values: dict[str, Any] = {"summary": "", "entities": [name for name in memory.entities if name not in lost]}
    return values | {"event_at": None} if _loses_its_date(memory, content) else values


def _loses_its_date(memory: Memory, content: str) -> bool:
    """Whether its `event_at` was read from words that the new text lacks."""
    periods = find_periods(memory.content, memory.valid_from) if memory.origin == Origin.EXTRACTED else []
    return any(memory.content[slice(*period.span)] not in content for period in periods)


def _apply(memory: Memory, changes: Mapping[str, Any]) -> set[str]:
    values = outdated_by(memory, changes["content"]) if "content" in changes else {}
    values |= {name: value for name, value in changes.items() if name not in ("team", "agent")}
    if changes.keys() & {"access_scope", "team"}:
        values["audience"] = _new_audience(memory, changes)
    if "agent" in changes:
        agent = changes["agent"]
        values["agent"] = claim_subjects([], [agent]).get(agent) if agent else None
        if memory.owner.kind == Subject.Kind.AGENT and values["agent"] != memory.owner:
            raise Invalid("agent_id: a memory's owner can't be changed.")
    changed = {name for name, value in values.items() if getattr(memory, name) != value}
    for name in changed:
        setattr(memory, name, values[name])
    memory.fingerprint = fingerprint(memory.content)
    check_fields({"valid_from": memory.valid_from, "valid_to": memory.valid_to})
    return changed


def _new_audience(memory: Memory, changes: Mapping[str, Any]) -> Subject:
    scope = changes.get("access_scope", memory.access_scope)
    stays_in_team = scope == memory.access_scope == AccessScope.TEAM
    audience = audience_of(memory.owner_id, scope, changes.get("team", memory.audience_id if stays_in_team else None))
    return claim_subjects([], [audience])[audience]
