"""Pausing a person's memory, and the legal hold that keeps their data from being destroyed."""

from collections.abc import Iterable
from uuid import UUID

from django.db.models import QuerySet

from audit.actor import Actor
from audit.log import audited
from memories.models import Session, Subject
from memories.models.privacy import HeldErasure
from memories.store.subjects import Ref, claim_subjects, lock_subjects
from tenants.errors import Conflict, NotFound
from tenants.jobs import enqueue

Person = Subject | Ref


def ref_of(person: Person) -> Ref:
    return person.id if isinstance(person, Subject) else person


def claim_person(person: Person) -> Subject:
    """Inside a transaction: lock the person, paused or not. One who is named and unknown is made."""
    subject = claim_subjects([ref_of(person)]).get(ref_of(person))
    if subject is None:
        raise NotFound("There is no such user.")
    return subject


def restrict(actor: Actor, person: Person, *, paused: bool | None = None, hold: bool | None = None) -> Subject:
    """None leaves a restriction as it is. A user can be restricted before anything is stored about them."""
    with audited(actor) as log:
        subject = claim_person(person)
        if paused is not None and paused != subject.paused:
            subject.paused = paused
            log.add("user.paused" if paused else "user.resumed", subject.id, subject.id)
        if hold is not None and hold != subject.hold:
            subject.hold = hold
            log.add("user.hold_placed" if hold else "user.hold_lifted", subject.id, subject.id)
            if not hold and HeldErasure.objects.filter(subject=subject).exists():
                log.add("user.erasure_due", subject.id, subject.id)
            if not hold:
                _mask_what_was_held(subject)
        subject.save(update_fields=["paused", "hold"])
    return subject


def _mask_what_was_held(subject: Subject) -> None:
    for session_id in Session.objects.filter(owner=subject).exclude(secrets=[]).values_list("id", flat=True):
        enqueue("mask_repeats", {"session_id": session_id}, subject_id=subject.id)


def lock_unheld(owner_ids: Iterable[UUID]) -> None:
    """Inside a transaction: lock these subjects, and refuse if one is under a legal hold."""
    if any(subject.hold for subject in lock_subjects(owner_ids).values()):
        raise Conflict("This user's data is under a legal hold. Nothing was erased or redacted.", "legal_hold")


def held_erasures() -> QuerySet[HeldErasure]:
    """Requests for erasure that a legal hold refused. Each stays on record until it is carried out or withdrawn."""
    return HeldErasure.objects.filter(subject__erased_at=None).select_related("subject")


def due_erasures() -> QuerySet[HeldErasure]:
    """Those whose hold has been lifted."""
    return held_erasures().filter(subject__hold=False)


def withdraw_erasure(actor: Actor, person: Subject) -> None:
    """For a person who no longer wants it."""
    with audited(actor) as log:
        if HeldErasure.objects.filter(subject=person).delete()[0]:
            log.add("user.erasure_withdrawn", person.id, person.id)
