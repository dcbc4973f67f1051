"""Each tenant's tables. Django finds a model only once its module is imported, so each is named here."""

from memories.models import (
    connection,
    decisions,
    document,
    entity,
    imports,
    index,
    know_how,
    merge,
    passage,
    privacy,
    recalls,
    request,
    upkeep,
    usage,
    withdrawal,
)
from memories.models.conversation import Message, Session
from memories.models.memory import WRITABLE_FIELDS, AccessScope, Memory, Origin, Source, Status, Version, WriteEvent
from memories.models.review import Review
from memories.models.subject import Subject, TeamMember
