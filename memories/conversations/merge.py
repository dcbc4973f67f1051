"""Merging one user into another, as when a visitor signs in. Every row moves in one transaction."""

from collections.abc import Iterator
from typing import Any
from uuid import UUID

from django.apps import apps
from django.db.models import Exists, F, ForeignKey, Func, Model, OuterRef, Value

from audit.actor import Actor
from audit.log import Log, audited
from memories.conversations.extraction.jobs import reconcile_some
from memories.conversations.extraction.written import fold_repeat
from memories.conversations.sessions import serial_of
from memories.conversations.state import read_state
from memories.conversations.summary.storage import start_compaction
from memories.models import Message, Session, Status, Subject
from memories.models.index import Posting
from memories.models.merge import MergedSession, MergedSubject
from memories.models.privacy import PortalPass
from memories.models.request import IdempotencyRecord
from memories.models.subject import MAX_ID_LENGTH
from memories.store import subjects
from memories.store.access import Caller
from memories.store.index import index_messages
from memories.store.secrets import MAX_PER_SESSION
from memories.store.succession import supersede
from memories.text.sameness import same_wording
from tenants.errors import Conflict, Invalid
from tenants.jobs import Continue, enqueue
from tenants.models import Job
from tenants.scope import current_tenant

REASON = "Two users were merged."


def merge_users(caller: Caller, from_user_id: str, user_id: str) -> Job:
    """Queue the merge, after any work on the first user's messages. One of whom nothing is stored merges as nothing."""
    source_ref, target_ref = caller.person(from_user_id), caller.person(user_id)
    if source_ref == target_ref:
        raise Invalid("from_user_id: must differ from user_id.")
    with audited(caller.actor) as log:
        source = subjects.find_subject(source_ref)
        if source is None:
            return enqueue("merge_users", actor=caller.actor)
        _check_movable(source)
        target = subjects.claim_owner(target_ref)
        log.add("user.merge_requested", source.id, target.id)
        args = {"source_id": source.id, "target_id": target.id}
        return enqueue("merge_users", args, actor=caller.actor, subject_id=target.id, serial=serial_of(source.id))


def merge_slice(job: Job) -> dict[str, Any] | Continue:
    """After the move, the cursor holds its `counts`, and the memories still `waiting` to be reconciled."""
    nothing = {"memories": 0, "sessions": 0, "messages": 0}
    if job.cursor:
        waiting = reconcile_some(job, job.cursor["waiting"])
        return Continue(job.cursor | {"waiting": waiting}) if waiting else job.cursor["counts"]
    if not job.args:
        return nothing
    source_id, target_id = UUID(job.args["source_id"]), UUID(job.args["target_id"])
    with audited(Actor(job.actor_kind, job.actor_id)) as log:  # type: ignore[arg-type]
        # The target may itself have been merged into someone since this was asked for.
        target_id = MergedSubject.objects.filter(id=target_id).values_list("into", flat=True).first() or target_id
        locked = subjects.lock_subjects([source_id, target_id])
        if source_id not in locked or source_id == target_id:
            return nothing
        source, target = _check_movable(locked[source_id]), subjects.writable(locked.get(target_id))
        arrivals = list(
            source.memories.filter(status=Status.ACTIVE).order_by("valid_from").values_list("id", flat=True)
        )
        waiting = list(map(str, arrivals)) if target.memories.exists() else []
        cursor = {"counts": _merge(log, source, target, arrivals), "waiting": waiting}
        # It commits with the move, so that a worker that dies now leaves the rest to the next.
        Job.objects.filter(id=job.id).update(cursor=cursor)
    return Continue(cursor)


def _check_movable(source: Subject) -> Subject:
    if source.hold:
        raise Conflict("from_user_id: this user is under a legal hold.", "legal_hold")
    return subjects.writable(source)


def _merge(log: Log, source: Subject, target: Subject, arrivals: list[UUID]) -> dict[str, Any]:
    counts = {name: getattr(source, name).count() for name in ("memories", "sessions", "messages")}
    joined = _join_namesakes(source, target)
    for model, field in _references():
        _move_rows(model, field, source, target)
    _move_plain_ids(source, target)
    _settle_clashes(log, target, arrivals)
    for session, was_summarised in joined:
        index_messages(session.messages.defer("payload"))
        if was_summarised:
            start_compaction(log.actor, session, session.last_position)
    MergedSubject.objects.create(id=source.id, into=target)
    log.add("user.merged", source.id, target.id, **counts)
    # Keys and links that were bound to it stop working: they must not open the account that it joined.
    source.delete()
    return counts


def _references() -> Iterator[tuple[type[Model], ForeignKey[Any, Any]]]:
    """Every foreign key to a subject, so that a table added later moves too. Portal passes are left to lapse."""
    for model in apps.get_app_config("memories").get_models():
        for field in model._meta.concrete_fields:
            if isinstance(field, ForeignKey) and field.related_model is Subject and model is not PortalPass:
                yield model, field


def _move_rows(model: type[Model], field: ForeignKey[Any, Any], source: Subject, target: Subject) -> None:
    """Where both users have a row that must be unique, such as a team's membership, the target's is kept."""
    rows = model._default_manager
    moving = rows.filter(**{field.name: source})
    unique_sets = [(field.name,)] if field.unique else [one.fields for one in model._meta.total_unique_constraints]
    for names in unique_sets:
        if field.name in names:
            same = {name: OuterRef(name) for name in names if name != field.name}
            moving.filter(Exists(rows.filter(**{field.name: target}, **same))).delete()
    moving.update(**{field.name: target})


def _move_plain_ids(source: Subject, target: Subject) -> None:
    """The columns that hold a subject's id with no foreign key."""
    moved = Posting.objects.filter(entry__audience=target, audience_id=source.id)
    moved.update(audience_id=target.id)
    Job.objects.filter(tenant=current_tenant(), subject_id=source.id).update(subject_id=target.id)
    replaced = Func(F("subject_ids"), Value(source.id), Value(target.id), function="array_replace")
    IdempotencyRecord.objects.filter(subject_ids__contains=[source.id]).update(subject_ids=replaced)


def _join_namesakes(source: Subject, target: Subject) -> list[tuple[Session, bool]]:
    """Make one session of two with the same id. Gives each such session, and whether it needs its summary again."""
    joined = []
    for arriving in source.sessions.filter(external_id__in=target.sessions.values("external_id")):
        staying = target.sessions.get(external_id=arriving.external_id)
        if arriving.summary_memory_id and staying.summary_memory_id:
            # Each was brought to an end, so they are two conversations.
            arriving.external_id = f"{arriving.external_id[: MAX_ID_LENGTH - 9]}~{arriving.id.hex[:8]}"
            arriving.save(update_fields=["external_id"])
        else:
            joined.append((staying, bool(arriving.summarised_through or staying.summarised_through)))
            _join(arriving, staying)
    return joined


def _join(arriving: Session, staying: Session) -> None:
    arriving.messages.filter(source_key__in=staying.messages.values("source_key")).update(source_key="")
    messages = list(
        Message.objects.filter(session__in=[arriving, staying]).order_by("received_at", "position").only("id")
    )
    first = max(arriving.last_position, staying.last_position) + 1
    for position, message in enumerate(messages, first):
        message.session, message.position = staying, position
    Message.objects.bulk_update(messages, ["session", "position"], batch_size=500)
    staying.last_position = first + len(messages) - 1
    staying.summary, staying.summary_lineage, staying.summarised_through = [], [], 0
    staying.summary_memory_id = staying.summary_memory_id or arriving.summary_memory_id
    staying.ended_at = staying.ended_at and arriving.ended_at
    staying.created_at = min(staying.created_at, arriving.created_at)
    staying.updated_at = max(staying.updated_at, arriving.updated_at)
    theirs, ours = read_state(arriving), read_state(staying)
    if theirs.state:
        staying.state, staying.state_version = theirs.state | ours.state, max(theirs.version, ours.version) + 1
        staying.state_expires_at = ours.expires_at if ours.state else theirs.expires_at
    if arriving.secrets or staying.secrets:
        staying.secrets = [*arriving.secrets, *staying.secrets][-MAX_PER_SESSION:]
        enqueue("mask_repeats", {"session_id": staying.id}, subject_id=staying.owner_id)
    staying.turns_off_record = max(staying.turns_off_record, arriving.turns_off_record)
    staying.off_record_after = staying.last_position
    arriving.merged.update(into=staying)
    MergedSession.objects.create(id=arriving.id, into=staying)
    arriving.delete()
    staying.save()


def _settle_clashes(log: Log, target: Subject, arrivals: list[UUID]) -> None:
    """Of two active memories with one key the later stands. Of two that say the same, the target's does."""
    active = target.memories.filter(status=Status.ACTIVE, summarises=None)
    staying = active.exclude(id__in=arrivals)
    same_text = ("audience", "namespace", "key", "speaker", "fingerprint")
    for names, candidates in ((same_text, active), (("namespace", "key"), active.exclude(key=""))):
        twins = staying.filter(**{name: OuterRef(name) for name in names})
        for memory in candidates.filter(Exists(twins), id__in=arrivals):
            twin = staying.filter(**{name: getattr(memory, name) for name in names}).latest("valid_from")
            if names is same_text:
                if same_wording(memory.content, twin.content):
                    fold_repeat(Caller(log.actor), memory, twin, REASON)
            else:
                earlier, later = sorted([memory, twin], key=lambda one: one.valid_from)
                supersede(log, [earlier], later, later.valid_from, REASON)
