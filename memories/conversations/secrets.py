"""The values that were masked in a session, which stay masked wherever it repeats them."""

from collections.abc import Collection

from audit.log import Log
from memories.conversations.sessions import serial_of
from memories.models import Session
from memories.models.withdrawal import HiddenPassage
from memories.store.secrets import MAX_PER_SESSION, Secret, find_repeats, loaded
from memories.visibility.passages import hide, passage_of
from tenants.jobs import enqueue

# So many earlier messages are hidden where they repeat it, until the job has masked every copy.
HELD_MESSAGES = 200


def keep_secrets(log: Log, session: Session, found: Collection[Secret]) -> set[Secret]:
    """With the owner locked: add these to the session's secrets, and give them all."""
    known = loaded(session.secrets)
    if not (new := set(found) - known):
        return known
    session.secrets = [*session.secrets, *sorted(new)][-MAX_PER_SESSION:]
    session.save(update_fields=["secrets"])
    latest = session.messages.only("owner", "session", "text").order_by("-position")[:HELD_MESSAGES]
    held = [
        passage_of(message, (repeat.start, repeat.end), HiddenPassage.Kind.SECRET, None)
        for message in latest
        for repeat in find_repeats(message.text, new)
    ]
    hide(log, held)
    enqueue("mask_repeats", {"session_id": session.id}, subject_id=session.owner_id, serial=serial_of(session.owner_id))
    return known | new
