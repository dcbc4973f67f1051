"""Hidden passages as staff and backends list them, and release those that are harmless."""

from uuid import UUID

from django.db.models import QuerySet

from audit.log import audited
from memories.models.withdrawal import HiddenPassage
from memories.store.access import Caller
from memories.store.subjects import lock_subjects
from memories.visibility import passages
from memories.visibility.rule import passages_in_force
from tenants.errors import NotFound


def passages_for(caller: Caller) -> QuerySet[HiddenPassage]:
    hidden = passages_in_force().filter(owner__erased_at=None)
    if caller.bound_agent:
        return hidden.filter(message__agent=caller.bound_agent)
    return hidden.filter(owner=caller.bound_user) if caller.bound_user else hidden


def get_passage(caller: Caller, passage_id: UUID) -> HiddenPassage:
    if (passage := passages_for(caller).filter(id=passage_id).first()) is None:
        raise NotFound("There is no such hidden passage. It may have been cut or released.")
    return passage


def release_passage(caller: Caller, passage_id: UUID) -> HiddenPassage:
    with audited(caller.actor) as log:
        lock_subjects([get_passage(caller, passage_id).owner_id])
        passage = get_passage(caller, passage_id)
        passages.release(log, passage)
    return passage
