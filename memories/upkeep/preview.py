"""What a policy would do to the active memories, worked out without changing any."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from heapq import nsmallest
from itertools import groupby
from typing import Any
from uuid import UUID

from django.db.models import Q
from django.utils import timezone
from pydantic import ValidationError

from memories.models import Memory, Status, Subject
from memories.upkeep.forgetting import has_ended, value
from memories.upkeep.policy import UpkeepPolicy
from memories.upkeep.schedule import is_detail
from memories.upkeep.strength import is_exempt, strength
from tenants.errors import Invalid
from tenants.policies import merge_patch

MAX_READ = 50_000
EXAMPLES = 20
FATES = ("expire", "fade", "cap", "distil")


@dataclass(frozen=True)
class Example:
    memory: Memory
    fate: str
    strength: float


@dataclass
class Preview:
    examined: int = 0
    counts: Counter[str] = field(default_factory=Counter)
    """By fate. `distil` counts the detail that is weak enough; it is distilled only beside more on its topic."""
    examples: list[Example] = field(default_factory=list)
    """The most important of those affected: the ones that it would hurt most to lose."""

    @property
    def complete(self) -> bool:
        return self.examined < MAX_READ


def proposed_policy(changes: Mapping[str, Any]) -> UpkeepPolicy:
    try:
        return UpkeepPolicy.model_validate(merge_patch(UpkeepPolicy.current().model_dump(), dict(changes)))
    except ValidationError as error:
        first = error.errors()[0]
        raise Invalid(f"{'.'.join(map(str, ('policy', *first['loc'])))[:200]}: {first['msg']}.") from None


def preview(policy: UpkeepPolicy, days: int = 0) -> Preview:
    """As if upkeep ran `days` from now, and nothing were used or written until then."""
    at = timezone.now() + timedelta(days=days)
    retained = Q(status=Status.ARCHIVED, uses=None)
    memories = Memory.objects.filter(Q(status=Status.ACTIVE) | retained, owner__erased_at=None).select_related("owner")
    rows = memories.defer("metadata", "summary", "entities").order_by("owner_id")[:MAX_READ].iterator()
    result = Preview()
    for _, group in groupby(rows, key=lambda memory: memory.owner_id):
        owned = list(group)
        fates = _fates(owned, policy, at)
        result.examined += len(owned)
        result.counts.update(fates.values())
        examples = [Example(each, fates[each.id], strength(each, policy, at)) for each in owned if each.id in fates]
        result.examples = nsmallest(EXAMPLES, result.examples + examples, key=lambda each: -each.memory.importance)
    return result


def _fates(memories: list[Memory], policy: UpkeepPolicy, at: datetime) -> dict[UUID, str]:
    fates = {memory.id: fate for memory in memories if (fate := _fate(memory, policy, at))}
    left = [each for each in memories if each.status == Status.ACTIVE and fates.get(each.id) in (None, "distil")]
    if policy.max_memories_per_user and memories[0].owner.kind == Subject.Kind.USER:
        excess = max(len(left) - policy.max_memories_per_user, 0)
        least = nsmallest(
            excess, (each for each in left if not is_exempt(each)), key=lambda each: value(each, policy, at)
        )
        fates |= {memory.id: "cap" for memory in least}
    return fates


def _fate(memory: Memory, policy: UpkeepPolicy, at: datetime) -> str | None:
    if has_ended(memory, policy, at) and not memory.owner.hold:
        return "expire"
    if memory.status != Status.ACTIVE or is_exempt(memory):
        return None
    left = strength(memory, policy, at)
    if left < policy.archive_level(memory.memory_type):
        return "fade"
    return "distil" if is_detail(memory) and left < policy.distil_level(memory.memory_type) else None
