"""Expiry, fading and the cap. Only expiry deletes, and then only to the trash."""

from collections.abc import Sequence
from datetime import datetime

from memories.models import Memory, Origin, Source, Status, Subject
from memories.models.upkeep import Step
from memories.store.access import SYSTEM
from memories.store.lifecycle import archive_memories, delete_memories
from memories.upkeep.policy import UpkeepPolicy
from memories.upkeep.round import Round, unchanged
from memories.upkeep.schedule import ends_at
from memories.upkeep.strength import WEIGHED, is_exempt, strength

PAGE = 500


def expire(round_: Round, memories: Sequence[Memory]) -> None:
    ended = [memory for memory in memories if has_ended(memory, round_.policy, round_.now)]
    if not ended:
        return
    with round_.attempt() as log:
        cited = Source.objects.filter(parent__in=ended, corrected=False, memory__origin=Origin.DERIVED)
        needed = set(cited.filter(memory__status=Status.ACTIVE).values_list("parent_id", flat=True))
        ids = [
            each.id for each in unchanged(ended) if not each.owner.hold and (each.expires_at or each.id not in needed)
        ]
        deleted = delete_memories(SYSTEM, ids, "Expired")
        round_.record(log, Step.Kind.EXPIRE, deleted)
        round_.counts["expired"] += len(deleted)


def has_ended(memory: Memory, policy: UpkeepPolicy, now: datetime) -> bool:
    end = ends_at(memory, policy)
    return end is not None and end <= now


def fade(round_: Round, memories: Sequence[Memory]) -> None:
    level = round_.policy.archive_level
    weak = [each for each in memories if not is_exempt(each) and round_.strength(each) < level(each.memory_type)]
    round_.counts["faded"] += _archive(round_, Step.Kind.FADE, weak, "Faded from disuse")


def hold_cap(round_: Round, owner: Subject) -> None:
    """Archive a user's least valuable memories, down to the cap. Exempt ones count towards it, and stay."""
    cap, active = round_.policy.max_memories_per_user, Memory.objects.filter(owner=owner, status=Status.ACTIVE)
    excess = active.count() - cap if cap and owner.kind == Subject.Kind.USER else 0
    if excess <= 0:
        return
    liable = active.filter(pinned=False, key="", document=None)
    weighed = liable.only(*WEIGHED).iterator()
    least = sorted((value(each, round_.policy, round_.now), each.updated_at, each.id) for each in weighed)[:excess]
    for start in range(0, len(least), PAGE):
        page = list(liable.filter(id__in=[row[-1] for row in least[start : start + PAGE]]))
        round_.counts["capped"] += _archive(round_, Step.Kind.CAP, page, "Over the cap for one user")


def value(memory: Memory, policy: UpkeepPolicy, now: datetime) -> float:
    """Strength alone would put today's small talk above last year's allergy."""
    return strength(memory, policy, now) * (0.05 + memory.importance) ** 2


def _archive(round_: Round, kind: str, memories: Sequence[Memory], reason: str) -> int:
    archived = []
    if memories:
        with round_.attempt() as log:
            archived = archive_memories(SYSTEM, [memory.id for memory in unchanged(memories)], reason)
            round_.record(log, kind, archived)
    return len(archived)
