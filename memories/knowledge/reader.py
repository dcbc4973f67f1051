"""The memories that may be shown to one user or agent: the same ones that a recall for them could return."""

from datetime import datetime

from django.db.models import QuerySet

from memories.models import Memory, Subject
from memories.models.subject import EVERYONE
from memories.recall.reach import find_audiences, visible_memories
from memories.store.access import Caller


def recallable(caller: Caller, reader: Subject | None, as_of: datetime | None = None) -> QuerySet[Memory]:
    """What is true now, or was at `as_of`. A reader of whom nothing is stored still sees global memories."""
    audiences = find_audiences(reader.id)[1] if reader else [EVERYONE]
    return visible_memories(caller, audiences).current(as_of).filter(owner__erased_at=None)
