"""Enters, in each person's audit trail, that a member was shown their memories."""

from collections.abc import Iterable
from datetime import timedelta
from uuid import UUID

from django.utils import timezone

from audit.log import audited
from audit.models import Event
from memories.models import Memory, Session
from memories.models.withdrawal import HiddenPassage
from memoryhub.console.access import ConsoleRequest

ONE_LOOK = timedelta(minutes=5)


def record_view(request: ConsoleRequest, memory: Memory) -> None:
    """For a page about one memory."""
    _record(request, "memory.viewed", {str(memory.id): memory.owner_id})


def record_listing(
    request: ConsoleRequest, rows: Iterable[Memory | HiddenPassage | Session], *, searched: bool = False
) -> None:
    """For a page that shows memories or passages of any number of people."""
    _record(request, "user.searched" if searched else "user.listed", {str(row.owner_id): row.owner_id for row in rows})


def _record(request: ConsoleRequest, action: str, shown: dict[str, UUID]) -> None:
    """A page redraws itself at each keystroke and each event, these included. A redraw records only what is new."""
    if shown and ("X-Live-Update" in request.headers or "HX-Request" in request.headers):
        mine = Event.objects.filter(action=action, actor_kind=request.actor.kind, actor_id=request.actor.id)
        recent = mine.filter(object_id__in=shown, at__gt=timezone.now() - ONE_LOOK)
        known = set(recent.values_list("object_id", flat=True))
        shown = {object_id: owner_id for object_id, owner_id in shown.items() if object_id not in known}
    page = request.resolver_match and request.resolver_match.url_name
    with audited(request.actor) as log:
        for object_id, owner_id in shown.items():
            log.add(action, object_id, owner_id, page=page)
