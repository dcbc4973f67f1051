"""Keeping across a restore what was removed since the backup: keys, members, webhooks, memories and skills.

Their audit events hold no content, so the ledger takes them as they are. It never grants a key or a membership.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any
from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from audit.actor import COMMAND
from audit.log import Log
from audit.models import Event
from memories.conversations.forgetting.action import forget
from memories.conversations.forgetting.targets import Reach, Targets
from memories.knowledge.skills import delete_skill
from memories.models import Memory, Message, Status, Subject, TeamMember
from memories.privacy import ledger
from memories.privacy.lineage import all_ids
from memories.store.access import Caller
from memories.store.lifecycle import delete_memories, restore_memory
from tenants.errors import NotFound, Refusal
from tenants.models import Role
from tenants.scope import current_tenant

REASON = "Repeated after a backup was restored"
_IN_SHARED_TABLES = ("key.", "member.", "invitation.", "webhook.")
_replaying = ContextVar("replaying_removals", default=False)


@dataclass(frozen=True)
class Removal:
    action: str
    object_id: str
    # The subject that the event is about, if any, and then those who had been merged into it.
    subjects: list[Any]
    details: dict[str, Any]


def record_removals(events: Sequence[Event], **_: Any) -> None:
    kept = [event for event in events if event.action in _REPEATS and not _replaying.get()]
    if kept:
        ids = all_ids(Subject, {event.subject_id for event in kept if event.subject_id})
        removals = [
            Removal(event.action, event.object_id, ids[event.subject_id] if event.subject_id else [], event.details)
            for event in kept
        ]
        removes_text = any(event.action == "skill.deleted" for event in kept)
        # The ledger's files are never rewritten, so its word for these stays.
        ledger.record_after_commit("withdrawals", removes_text=removes_text, withdrawals=list(map(vars, removals)))


def replay_removals(log: Log, details: dict[str, Any], shared_tables: bool) -> None:
    for one in (Removal(**fields) for fields in details["withdrawals"]):
        if (shared_tables or not one.action.startswith(_IN_SHARED_TABLES)) and _REPEATS[one.action](one):
            subject_id = UUID(one.subjects[0]) if one.subjects else None
            log.add(one.action, one.object_id, subject_id, replayed=True)


@contextmanager
def replaying() -> Iterator[None]:
    """What is repeated from the ledger is not entered in it again, where it would come after later entries."""
    token = _replaying.set(True)
    try:
        yield
    finally:
        _replaying.reset(token)


def _revoke_key(one: Removal) -> int:
    return current_tenant().keys.filter(id=one.object_id, revoked_at=None).update(revoked_at=timezone.now())


def _end_key(one: Removal) -> int:
    end = datetime.fromisoformat(one.details["expires_at"])
    return (
        current_tenant()
        .keys.filter(Q(expires_at=None) | Q(expires_at__gt=end), id=one.object_id)
        .update(expires_at=end)
    )


def _remove_member(one: Removal) -> int:
    return current_tenant().memberships.filter(user=int(one.object_id)).delete()[0]


def _drop_invitation(one: Removal) -> int:
    """Inviting an address again also ends its earlier link."""
    return current_tenant().invitations.filter(id=one.object_id).delete()[0]


def _lower_role(one: Removal) -> int:
    role = one.details["role"]
    higher = Role.values[: Role.values.index(role)]
    return current_tenant().memberships.filter(user=int(one.object_id), role__in=higher).update(role=role)


def _leave_team(one: Removal) -> int:
    return TeamMember.objects.filter(team=UUID(one.object_id), user__in=one.subjects).delete()[0]


def _restrict(one: Removal, **change: bool) -> int:
    return Subject.objects.filter(id__in=one.subjects, erased_at=None).exclude(**change).update(**change)


def _delete_memory(one: Removal) -> int:
    delete_memories(Caller(COMMAND), [UUID(one.object_id)], REASON)
    return 0


def _restore_memory(one: Removal) -> int:
    """Only one that this replay has just deleted, or that the backup has in the trash."""
    if Memory.objects.filter(id=one.object_id, status=Status.DELETED).exists():
        with suppress(Refusal):
            restore_memory(Caller(COMMAND), UUID(one.object_id), REASON)
    return 0


def _forget_message(one: Removal) -> int:
    for message in Message.objects.filter(id=one.object_id, owner__erased_at=None).select_related("owner"):
        targets = Targets()
        targets.add(message, one.details["spans"])
        forget(Reach(Caller(COMMAND), message.owner), targets)
    return 0


def _delete_skill(one: Removal) -> int:
    with suppress(NotFound):
        delete_skill(Caller(COMMAND), UUID(one.object_id))
    return 0


def _delete_webhook(one: Removal) -> int:
    return current_tenant().webhooks.filter(id=one.object_id).delete()[0]


def _stop_webhook(one: Removal) -> int:
    """The backup has its former address or secret, and the ledger has neither."""
    stays = one.action == "webhook.changed" and one.details["enabled"] and "url" not in one.details["fields"]
    return 0 if stays else current_tenant().webhooks.filter(id=one.object_id, enabled=True).update(enabled=False)


# Each gives the number of rows that it changed and did not audit itself.
_REPEATS: dict[str, Callable[[Removal], int]] = {
    "key.revoked": _revoke_key,
    "key.rotated": _end_key,
    "member.removed": _remove_member,
    "member.role_changed": _lower_role,
    **dict.fromkeys(("invitation.created", "invitation.accepted", "invitation.withdrawn"), _drop_invitation),
    "memory.deleted": _delete_memory,
    "memory.restored": _restore_memory,
    "message.forgotten": _forget_message,
    "skill.deleted": _delete_skill,
    "webhook.deleted": _delete_webhook,
    "webhook.changed": _stop_webhook,
    "webhook.rotated": _stop_webhook,
    "team.left": _leave_team,
    "user.paused": partial(_restrict, paused=True),
    "user.resumed": partial(_restrict, paused=False),
    "user.hold_placed": partial(_restrict, hold=True),
    "user.hold_lifted": partial(_restrict, hold=False),
}
