"""Each tenant's tables. Every module here is loaded; import other models from their own module."""

import pkgutil
from importlib import import_module

from memories.models.conversation import Message, Session
from memories.models.memory import AccessScope, Memory, Origin, Source, Status, Version, WriteEvent
from memories.models.review import Review
from memories.models.subject import Subject, TeamMember

__all__ = [
    "AccessScope",
    "Memory",
    "Message",
    "Origin",
    "Review",
    "Session",
    "Source",
    "Status",
    "Subject",
    "TeamMember",
    "Version",
    "WriteEvent",
]

for _module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")
