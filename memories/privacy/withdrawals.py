"""Keeping across a restore what was withdrawn since the backup: keys, memberships, and a person's restrictions.

Their audit events hold no content, so the ledger takes them as they are. It never grants a key or a membership.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any
from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from audit.log import Log
from audit.models import Event
from memories.models import Subject, TeamMember
from memories.privacy import ledger
from memories.privacy.lineage import all_ids
from tenants.models import Role
from tenants.scope import current_tenant


@dataclass(frozen=True)
class Withdrawal:
    action: str
    object_id: str
    # The subject that the event is about, if any, and then those who had been merged into it.
    subjects: list[Any]
    details: dict[str, Any]


def record_withdrawals(events: Sequence[Event], **_: Any) -> None:
    kept = [event for event in events if event.action in _REPEATS and not event.details.get("replayed")]
    if kept:
        ids = all_ids(Subject, {event.subject_id for event in kept if event.subject_id})
        withdrawals = [
            Withdrawal(event.action, event.object_id, ids[event.subject_id] if event.subject_id else [], event.details)
            for event in kept
        ]
        ledger.record_after_commit("withdrawals", withdrawals=[vars(one) for one in withdrawals])


def replay_withdrawals(log: Log, details: dict[str, Any]) -> None:
    for one in (Withdrawal(**fields) for fields in details["withdrawals"]):
        if _REPEATS[one.action](one):
            subject_id = UUID(one.subjects[0]) if one.subjects else None
            log.add(one.action, one.object_id, subject_id, replayed=True)


def _revoke_key(one: Withdrawal) -> int:
    return current_tenant().keys.filter(id=one.object_id, revoked_at=None).update(revoked_at=timezone.now())


def _end_key(one: Withdrawal) -> int:
    end = datetime.fromisoformat(one.details["expires_at"])
    return (
        current_tenant()
        .keys.filter(Q(expires_at=None) | Q(expires_at__gt=end), id=one.object_id)
        .update(expires_at=end)
    )


def _remove_member(one: Withdrawal) -> int:
    return current_tenant().memberships.filter(user=int(one.object_id)).delete()[0]


def _lower_role(one: Withdrawal) -> int:
    role = one.details["role"]
    higher = Role.values[: Role.values.index(role)]
    return current_tenant().memberships.filter(user=int(one.object_id), role__in=higher).update(role=role)


def _leave_team(one: Withdrawal) -> int:
    return TeamMember.objects.filter(team=UUID(one.object_id), user__in=one.subjects).delete()[0]


def _restrict(one: Withdrawal, **change: bool) -> int:
    return Subject.objects.filter(id__in=one.subjects, erased_at=None).exclude(**change).update(**change)


# Each gives the number of rows that it changed.
_REPEATS: dict[str, Callable[[Withdrawal], int]] = {
    "key.revoked": _revoke_key,
    "key.rotated": _end_key,
    "member.removed": _remove_member,
    "member.role_changed": _lower_role,
    "team.left": _leave_team,
    "user.paused": partial(_restrict, paused=True),
    "user.resumed": partial(_restrict, paused=False),
    "user.hold_placed": partial(_restrict, hold=True),
    "user.hold_lifted": partial(_restrict, hold=False),
}
