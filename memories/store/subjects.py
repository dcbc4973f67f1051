"""Finding, making and locking subjects.

A write first makes every subject that it names, and then locks its owners, in the order of their ids. Making one waits
for any other transaction that is making the same, so doing that under an owner's lock could deadlock.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from operator import or_
from uuid import UUID

from django.db.models import Q

from memories.models import Subject
from memories.models.subject import EVERYONE
from tenants.errors import Conflict


@dataclass(frozen=True, order=True)
class Name:
    """A subject as the caller knows it."""

    kind: str
    external_id: str


Ref = Name | UUID
"""A name stands for whoever holds it now, and a write makes it if need be. An id stands for one subject only, so work
that began before an erasure can't write to the person's new start."""


def user(user_id: str) -> Name:
    return Name(Subject.Kind.USER.value, user_id)


def agent(agent_id: str) -> Name:
    return Name(Subject.Kind.AGENT.value, agent_id)


def team(team_id: str) -> Name:
    return Name(Subject.Kind.TEAM.value, team_id)


def matching(ref: Ref, path: str = "") -> Q:
    """The condition that the subject at `path`, such as `owner__`, is `ref`."""
    if isinstance(ref, UUID):
        return Q(**{f"{path}id": ref})
    return Q(**{f"{path}kind": ref.kind, f"{path}external_id": ref.external_id})


def find_subject(ref: Ref) -> Subject | None:
    """Never makes one. An erased subject is not found."""
    return Subject.objects.filter(matching(ref), erased_at=None).first()


def claim_subjects(owners: Iterable[Ref], others: Iterable[Ref] = ()) -> dict[Ref, Subject]:
    """Inside a transaction: make the named subjects that are missing, and lock the owners. Erased ids are left out."""
    owners, others = set(owners), set(others)
    found = _load(others)
    missing = {ref for ref in others if ref not in found}
    if not missing and len(owners) == 1 and (locked := _load(owners, lock=True)):
        return found | locked
    while True:
        names = sorted(ref for ref in owners | missing if isinstance(ref, Name))
        subjects = [Subject(kind=name.kind, external_id=name.external_id) for name in names]
        if EVERYONE in missing:
            subjects.append(Subject(id=EVERYONE, kind=Subject.Kind.TENANT))
        Subject.objects.bulk_create(subjects, ignore_conflicts=True)
        found |= _load(missing) | _load(owners, lock=True)
        # A name is still missing only if its subject was erased while this waited for the lock.
        if all(name in found for name in names):
            return found


def lock_subjects(ids: Iterable[UUID]) -> dict[UUID, Subject]:
    """Inside a transaction: lock the subjects that have not been erased."""
    return {subject.id: subject for subject in _load(set(ids), lock=True).values()}


def claim_owner(owner: Ref) -> Subject:
    """Inside a transaction: make or lock one owner who may be written for."""
    return writable(claim_subjects([owner]).get(owner))


def writable(owner: Subject | None) -> Subject:
    if owner is None:
        raise Conflict("This user was erased. Nothing was stored.", "user_erased")
    if owner.paused:
        raise Conflict("Remembering is paused for this user. Nothing was stored.", "user_paused")
    return owner


def _load(refs: set[Ref], lock: bool = False) -> dict[Ref, Subject]:
    if not refs:
        return {}
    conditions = [Q(id__in=[ref for ref in refs if isinstance(ref, UUID)])]
    names = [ref for ref in refs if isinstance(ref, Name)]
    for kind in {name.kind for name in names}:
        conditions.append(Q(kind=kind, external_id__in=[name.external_id for name in names if name.kind == kind]))
    subjects = Subject.objects.filter(reduce(or_, conditions), erased_at=None).order_by("id")
    # NO KEY UPDATE leaves other transactions free to insert rows that merely point at the subject.
    loaded = list(subjects.select_for_update(no_key=True) if lock else subjects)
    by_ref: dict[Ref, Subject] = {subject.id: subject for subject in loaded}
    by_ref |= {Name(subject.kind, subject.external_id): subject for subject in loaded if subject.external_id}
    return {ref: by_ref[ref] for ref in refs if ref in by_ref}
