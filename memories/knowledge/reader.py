"""The memories that may be shown to one user or agent: the same ones that a recall for them could return."""

from datetime import datetime

from django.db.models import Q, QuerySet
from django.utils import timezone

from memories.models import Memory, Status, Subject
from memories.models.memory import current, unexpired
from memories.models.subject import EVERYONE
from memories.recall.reach import find_audiences, visible_memories
from memories.store.access import Caller


def recallable(caller: Caller, reader: Subject | None, as_of: datetime | None = None) -> QuerySet[Memory]:
    """What is true now, or was at `as_of`. A reader of whom nothing is stored still sees global memories."""
    audiences = [reader.id, *find_audiences(reader.id)[1]] if reader else []
    return visible_memories(caller, [*audiences, EVERYONE]).filter(holding(as_of), owner__erased_at=None)


def holding(as_of: datetime | None = None) -> Q:
    now = timezone.now()
    if as_of is None:
        return current(now)
    ended_later = Q(valid_to__gt=as_of, status__in=[Status.ACTIVE, Status.SUPERSEDED])
    return (
        Q(valid_from__lte=as_of, stale=False) & unexpired(now) & (ended_later | Q(valid_to=None, status=Status.ACTIVE))
    )
