"""Loading people for a page. No one who has been erased is found."""

from uuid import UUID

from django.db.models import QuerySet

from audit.actor import Actor
from audit.log import audited
from memories.models import Subject
from tenants.lookup import first_or_404


def people(part_of_id: str = "") -> QuerySet[Subject]:
    """Users, and agents, which can own memories too."""
    found = Subject.objects.filter(kind__in=[Subject.Kind.USER, Subject.Kind.AGENT], erased_at=None)
    return found.filter(external_id__icontains=part_of_id) if part_of_id else found


def get_person(subject_id: UUID) -> Subject:
    return first_or_404(people().filter(id=subject_id), "There is no such person.")


def open_person(actor: Actor, subject_id: UUID, page: str) -> Subject:
    """For a page about one person. The look is recorded before anything is shown."""
    person = get_person(subject_id)
    with audited(actor) as log:
        log.add("user.viewed", person.id, person.id, page=page)
    return person
