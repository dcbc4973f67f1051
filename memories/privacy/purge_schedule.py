"""When the worker purges, and by when erased bytes are promised to be gone."""

import os
import re
from datetime import UTC, datetime, timedelta
from typing import Any

from django.core.exceptions import ImproperlyConfigured
from django.utils import timezone

from audit.actor import WORKER
from audit.models import Event
from memories.models.privacy import Removal
from memories.privacy.purge import Purged, purge
from memories.privacy.purge_reach import may_rewrite, query
from tenants.models import Tenant
from tenants.scope import current_tenant, public_scope, tenant_scope

WITHIN, WITHIN_WITH_WINDOW = timedelta(hours=24), timedelta(hours=48)
# This long before its time is up, a purge ignores the window and its rest, and waits longer for locks.
PRESSING = timedelta(hours=10)
# After a purge the next waits this many times as long as it took, so that tables are seldom locked.
REST_FACTOR, REST_FACTOR_AFTER_FAILURE = 1000, 20
SHORTEST_REST, LONGEST_REST = timedelta(minutes=10), timedelta(hours=12)
_TURN = "hashtextextended('memoryhub.purge', 0)"


def purge_within() -> timedelta:
    return WITHIN_WITH_WINDOW if _window() else WITHIN


def oldest_unpurged() -> datetime | None:
    """When the current tenant removed the oldest bytes that are still in the files."""
    return Removal.objects.filter(purged=False).order_by("created_at").values_list("created_at", flat=True).first()


def purge_due() -> bool:
    """For the current tenant, or for one that was deleted."""
    removed = min(filter(None, [oldest_unpurged(), _tenant_deleted()]), default=None)
    if removed is None or not (_is_pressing(removed) or in_purge_window(timezone.now())):
        return False
    return _has_rested(pressing=_is_pressing(removed)) and may_rewrite(current_tenant().schema_name)


def purge_if_due() -> Purged | None:
    """One purge serves every tenant that is waiting, since they share the WAL. None if another has served them."""
    if not query(f"SELECT pg_try_advisory_lock({_TURN})")[0]:
        return None
    try:
        if not purge_due():
            return None
        waiting = {}
        for tenant in Tenant.objects.all():
            with tenant_scope(tenant):
                if removed := oldest_unpurged():
                    waiting[tenant] = removed
        return purge(WORKER, list(waiting), insist=any(map(_is_pressing, waiting.values())), background=True)
    finally:
        query(f"SELECT pg_advisory_unlock({_TURN})")


def purge_after_last_tenant(**_: Any) -> None:
    """Purges are tenants' jobs, so with none left this is called in their place. Nobody is kept waiting by it."""
    if _tenant_deleted() and _has_rested(pressing=True) and may_rewrite("public"):
        purge(WORKER, [])


def _is_pressing(removed: datetime) -> bool:
    return timezone.now() > removed + purge_within() - PRESSING


def _has_rested(*, pressing: bool) -> bool:
    with public_scope():
        last = Event.objects.filter(action="database.purged").last()
    if last is None:
        return True
    factor = REST_FACTOR_AFTER_FAILURE if pressing or last.details["retry"] else REST_FACTOR
    rest = timedelta(milliseconds=last.details["milliseconds"] * factor)
    return timezone.now() >= last.at + min(max(rest, SHORTEST_REST), LONGEST_REST)


def _tenant_deleted() -> datetime | None:
    """When the first tenant was deleted that the shared tables and the WAL may still hold."""
    with public_scope():
        last = Event.objects.filter(action="database.purged", details__has_key="through").last()
        deleted = Event.objects.filter(action="tenant.deleted", seq__gt=last.details["through"] if last else 0)
        return deleted.values_list("at", flat=True).first()


def in_purge_window(now: datetime) -> bool:
    """With no window set, any time will do."""
    if (window := _window()) is None:
        return True
    start, end = window
    minute = now.astimezone(UTC).hour * 60 + now.astimezone(UTC).minute
    return start <= minute < end if start < end else not end <= minute < start


def _window() -> tuple[int, int] | None:
    """MEMORYHUB_PURGE_WINDOW, such as 02:00-04:00, in minutes of the UTC day."""
    window = os.environ.get("MEMORYHUB_PURGE_WINDOW", "").strip()
    if not window:
        return None
    match = re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d) ?- ?([01]?\d|2[0-4]):([0-5]\d)", window)
    if match is None:
        raise ImproperlyConfigured("MEMORYHUB_PURGE_WINDOW: write two times of day in UTC, such as 02:00-04:00.")
    return int(match[1]) * 60 + int(match[2]), int(match[3]) * 60 + int(match[4])
