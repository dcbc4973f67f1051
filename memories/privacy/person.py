"""Erasing a person: one short transaction makes them unreadable, and a job removes their rows a batch at a time."""

import json
import time
from collections import Counter
from uuid import UUID

from django.db import transaction
from django.utils import timezone
from django.utils.crypto import salted_hmac

from audit.actor import WORKER, Actor
from audit.checkpoints import try_checkpoint
from audit.log import Log, audited
from memories.models import Subject
from memories.models.index import Entry
from memories.models.privacy import Erasure, HeldErasure, Removal
from memories.privacy import ledger
from memories.privacy.exports import sweep_export_files, withdraw_exports
from memories.privacy.inventory import Table, delete_rows, erasure_order, rows_of
from memories.privacy.lineage import with_former_ids
from memories.privacy.receipts import make_receipt
from memories.privacy.restrictions import Person, ref_of, restrict
from memories.privacy.signals import person_erasing
from memories.store.fields import check_json
from memories.store.subjects import Name, find_subject, lock_subjects
from tenants.errors import Conflict, Invalid, NotFound
from tenants.jobs import enqueue
from tenants.models import Job
from tenants.scope import current_tenant
from tenants.webhooks.handover import hand_over_user_id

MAX_REFERENCE = 256
BATCH = 500
SLICE_SECONDS = 5


def erase_person(actor: Actor, person: Person, reference: str = "") -> Erasure:
    """Start the erasure, or give the earlier one that had this reference for this user.

    Under a legal hold it pauses the person and then refuses, so call it outside any transaction.
    """
    if len(reference) > MAX_REFERENCE:
        raise Invalid(f"reference: longer than the limit of {MAX_REFERENCE} characters.")
    check_json(reference, "reference")
    with audited(actor) as log:
        subject, user_id = _lock(person)
        retry_key = _retry_key(user_id, reference)
        if retry_key and (earlier := Erasure.objects.filter(retry_key=retry_key).first()):
            return _with_job(actor, earlier)
        if subject is None or not subject.hold:
            return _start(log, subject, user_id, Erasure(reference=reference, retry_key=retry_key))
    pause_if_held(actor, person, reference)
    return erase_person(actor, person, reference)


def pause_if_held(actor: Actor, person: Person, reference: str = "") -> None:
    """Under a legal hold an erasure becomes a pause and a record, which are committed before it is refused."""
    subject = find_subject(ref_of(person))
    if subject and subject.hold:
        with audited(actor) as log:
            restrict(actor, subject, paused=True)
            HeldErasure.objects.update_or_create(
                subject=subject, defaults={"reference": reference} if reference else {}
            )
            log.add("user.erasure_held", subject.id, subject.id)
        raise Conflict(
            "This user is under a legal hold, so nothing was erased. Remembering is paused instead. "
            "The request is listed in the console: ask again when the hold is lifted.",
            "legal_hold",
        )


def _lock(person: Person) -> tuple[Subject | None, str]:
    ref = ref_of(person)
    found = find_subject(ref)
    subject = lock_subjects([found.id]).get(found.id) if found else None
    if isinstance(ref, Name):
        return subject, ref.external_id
    if subject is None or subject.external_id is None:
        raise NotFound("There is no such user.")
    return subject, subject.external_id


def _retry_key(user_id: str, reference: str) -> str:
    request = json.dumps([str(current_tenant().id), user_id, reference])
    return salted_hmac("memoryhub.erasure", request, algorithm="sha256").hexdigest() if reference else ""


def _start(log: Log, subject: Subject | None, user_id: str, erasure: Erasure) -> Erasure:
    person_erasing.send(Erasure, subject=subject, user_id=user_id)
    if subject:
        subject_ids = with_former_ids(subject)
        hide(subject, erasure)
        ledger.record("person", subjects=subject_ids, retry_key=erasure.retry_key)
    event = log.add("user.erased", erasure.subject_id or "", erasure.subject_id, erasure_id=erasure.id)
    erasure.webhooks = hand_over_user_id(event, user_id)
    erasure.save()
    return _with_job(log.actor, erasure)


def _with_job(actor: Actor, erasure: Erasure) -> Erasure:
    """A retry may come after the first job's row has lapsed. A new job then gives the same receipt."""
    if erasure.job_id is None or not Job.objects.filter(id=erasure.job_id).exists():
        # The job belongs to no subject, so that it is not erased with them. Receipts come in the order of requests.
        erasure.job_id = enqueue("erase_person", {"erasure_id": erasure.id}, actor=actor, serial="erasures").id
        erasure.save(update_fields=["job_id"])
    return erasure


def hide(subject: Subject, erasure: Erasure) -> None:
    """Nothing of a locked subject's can be named, read or recalled after this."""
    Subject.objects.filter(id=subject.id).update(external_id=None, erased_at=timezone.now())
    removed = delete_rows(Entry.objects.filter(owner=subject).exclude(audience=subject))
    removed += withdraw_exports([subject.id])
    erasure.subject_id, erasure.removed = subject.id, dict(removed)


def continue_erasure(erasure_id: UUID) -> Erasure:
    """Remove rows for a few seconds. The erasure has its receipt once none is left."""
    deadline = time.monotonic() + SLICE_SECONDS
    erasure = Erasure.objects.get(id=erasure_id)
    for model in erasure_order() if erasure.subject_id and not erasure.receipt else ():
        while _remove_batch(erasure, model):
            if time.monotonic() > deadline:
                return erasure
    return _finish(erasure_id)


def _remove_batch(erasure: Erasure, model: Table) -> bool:
    assert erasure.subject_id
    with transaction.atomic():
        ids = list(rows_of(model, [erasure.subject_id]).order_by().values_list("pk", flat=True)[:BATCH])
        if ids:
            erasure.refresh_from_db(from_queryset=Erasure.objects.select_for_update())
            removed = delete_rows(model._base_manager.filter(pk__in=ids))
            erasure.removed = dict(Counter(erasure.removed) + removed)
            erasure.save(update_fields=["removed"])
    return bool(ids)


def _finish(erasure_id: UUID) -> Erasure:
    with audited(WORKER) as log:
        erasure = Erasure.objects.select_for_update().get(id=erasure_id)
        if erasure.receipt:
            return erasure
        if erasure.subject_id:
            erasure.removed = dict(Counter(erasure.removed) + _remove_subject(erasure.subject_id))
        event = log.add("erasure.completed", erasure.id, erasure.subject_id, removed=erasure.removed)
        log.flush()
        erasure.finished_at, erasure.receipt = event.at, make_receipt(erasure, event)
        erasure.save()
        sweep_export_files()
    try_checkpoint()
    return erasure


def _remove_subject(subject_id: UUID) -> Counter[str]:
    # This lock, unlike a writer's, waits for every transaction that has added a row which points at the subject.
    subject = Subject.objects.filter(id=subject_id)
    list(subject.select_for_update())
    removed = withdraw_exports([subject_id])
    for model in erasure_order():
        removed += delete_rows(rows_of(model, [subject_id]))
    Removal.objects.create()
    return removed + delete_rows(subject)


def progress_of(erasure: Erasure) -> float:
    done = sum(erasure.removed.get(model.inventory.kind, 0) for model in erasure_order())
    left = sum(rows_of(model, [erasure.subject_id]).count() for model in erasure_order()) if erasure.subject_id else 0
    return done / (done + left + 1)
