"""When each memory next needs looking at. A write makes it due, so upkeep reads only what changed or has aged."""

import hashlib
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import QuerySet

from memories.models import Memory, Origin, Status
from memories.models.upkeep import Bookmark
from memories.upkeep.policy import UpkeepPolicy
from memories.upkeep.strength import falls_below, is_exempt

PAGE = 2000
# These say what holds. In a dated summary they would read as past, and no later correction could supersede them.
LASTING_TYPES = frozenset({"preference", "fact", "entity", "knowledge", "project", "skill", "summary", "reflection"})
LONGEST_DETAIL = 600
DEFAULT_IMPORTANCE = 0.5


def due_memories(cutoff: datetime) -> QuerySet[Memory]:
    return Memory.objects.filter(upkeep_at__lte=cutoff, owner__erased_at=None)


def is_raw(memory: Memory) -> bool:
    """Whether other memories may be derived from it: it is someone's own statement, with no end in sight."""
    is_stated = memory.origin not in (Origin.DERIVED, Origin.SUMMARY) and not memory.document_id
    return is_stated and not (memory.stale or memory.wrong or memory.expires_at or memory.valid_to)


def is_detail(memory: Memory) -> bool:
    """Whether it may be distilled once it is weak."""
    if memory.memory_type in LASTING_TYPES or is_exempt(memory) or not is_raw(memory):
        return False
    is_minor = memory.memory_type in ("event", "task") or memory.importance < DEFAULT_IMPORTANCE
    return is_minor and memory.status == Status.ACTIVE and len(memory.content) <= LONGEST_DETAIL


def ends_at(memory: Memory, policy: UpkeepPolicy) -> datetime | None:
    """When it goes to the trash: at `expires_at`, or when it has been archived for its type's retention."""
    if memory.pinned or memory.status == Status.DELETED:
        return None
    ends = [memory.expires_at] if memory.expires_at else []
    days = policy.retention(memory.memory_type)
    if days and memory.status == Status.ARCHIVED:
        ends.append(memory.updated_at + timedelta(days=days))
    return min(ends, default=None)


def schedule(memories: Sequence[Memory], policy: UpkeepPolicy, now: datetime) -> None:
    """Set when these locked memories, just dealt with, are next due."""
    for memory in memories:
        memory.upkeep_at = min(
            (time for time in _turning_points(memory, policy, now) if time and time > now), default=None
        )
    Memory.objects.filter(id__in=[memory.id for memory in memories if not memory.upkeep_at]).update(upkeep_at=None)
    Memory.objects.bulk_update([memory for memory in memories if memory.upkeep_at], ["upkeep_at"], batch_size=200)


def _turning_points(memory: Memory, policy: UpkeepPolicy, now: datetime) -> Iterable[datetime | None]:
    if end := ends_at(memory, policy):
        # One that is overdue is being kept, by a legal hold or for a summary. Ask again later.
        yield end if end > now else now + timedelta(days=1 if memory.owner.hold else 90)
    if memory.status == Status.ACTIVE:
        yield falls_below(memory, policy, policy.archive_level(memory.memory_type))
        if is_detail(memory):
            yield falls_below(memory, policy, policy.distil_level(memory.memory_type))


def policy_is_new(policy: UpkeepPolicy) -> bool:
    followed = Bookmark.objects.values_list("policy", flat=True).first() or ""
    return followed != _digest(policy)


def follow_policy(policy: UpkeepPolicy, cutoff: datetime) -> None:
    """A change of policy makes every memory due, since each was scheduled under the old one."""
    if not policy_is_new(policy):
        return
    ids = Memory.objects.exclude(status=Status.DELETED).order_by("id").values_list("id", flat=True)
    page = list(ids[:PAGE])
    while page:
        with transaction.atomic():
            # A locked row is being written, which makes it due anyway.
            free = list(ids.filter(id__in=page).select_for_update(skip_locked=True, no_key=True))
            Memory.objects.filter(id__in=free).update(upkeep_at=cutoff)
        page = list(ids.filter(id__gt=page[-1])[:PAGE])
    Bookmark.objects.update_or_create(id=1, defaults={"policy": _digest(policy)})


def _digest(policy: UpkeepPolicy) -> str:
    return "" if policy == UpkeepPolicy() else hashlib.sha256(policy.model_dump_json().encode()).hexdigest()
