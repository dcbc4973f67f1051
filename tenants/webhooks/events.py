"""What a webhook can ask for, and what it is sent."""

from typing import Any

from audit.chain import record_of
from audit.models import Event
from tenants.errors import Invalid
from tenants.scope import current_tenant

USER_ERASED = "user.erased"
EVENT_TYPES = (
    *("memory.created", "memory.updated", "memory.superseded", "memory.archived", "memory.deleted"),
    *("memory.restored", "memory.reverted", "memory.imported"),
    *("memory.redacted", "memory.erased", "memory.feedback", "review.opened", "review.settled"),
    *("session.started", "session.messages_added", "session.compacted", "session.ended", "session.erased"),
    *("message.erased", "message.redacted", USER_ERASED, "user.redacted", "user.paused", "user.merged"),
    *("user.erasure_held", "user.erasure_due"),
    *("erasure.completed", "import.started", "import.finished", "export.started", "export.downloaded"),
    *("document.created", "document.replaced", "document.erased"),
    *("key.created", "key.rotated", "key.revoked", "settings.changed"),
)
FAMILIES = tuple(dict.fromkeys(f"{name.partition('.')[0]}.*" for name in EVENT_TYPES))


def checked_events(events: list[str]) -> list[str]:
    if not events or not set(events) <= {"*", *FAMILIES, *EVENT_TYPES}:
        raise Invalid(f"events: give *, a family such as memory.*, or any of {', '.join(EVENT_TYPES)}.")
    return list(dict.fromkeys(events))


def payload_of(event: Event) -> dict[str, Any]:
    """Ids, enums, counts and times, as in the audit log."""
    data = {name: value for name, value in event.details.items() if name != "binding"}
    data |= {name: getattr(event, name) for name in ("seq", "object_type", "object_id", "actor_kind", "actor_id")}
    record = record_of(event)
    data |= {"tenant_id": str(current_tenant().id), "subject_id": record["subject_id"]}
    if event.object_type == "memory":
        data["memory_id"] = event.object_id
    return {"type": event.action, "timestamp": record["at"], "data": data}
