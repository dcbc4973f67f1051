"""Requests for erasure that a legal hold refused. Each stays on record until it is carried out or withdrawn."""

from django.db.models import QuerySet

from audit.actor import Actor
from audit.log import audited
from memories.models import Subject
from memories.models.privacy import HeldErasure


def held_erasures() -> QuerySet[HeldErasure]:
    return HeldErasure.objects.filter(subject__erased_at=None).select_related("subject")


def due_erasures() -> QuerySet[HeldErasure]:
    """Those whose hold has been lifted."""
    return held_erasures().filter(subject__hold=False)


def withdraw_erasure(actor: Actor, person: Subject) -> None:
    """For a person who no longer wants it."""
    with audited(actor) as log:
        if HeldErasure.objects.filter(subject=person).delete()[0]:
            log.add("user.erasure_withdrawn", person.id, person.id)
