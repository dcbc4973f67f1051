"""Merges near-duplicates: the fullest stays as it is, and the others are archived. No text is rewritten."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from memories.models import Memory, Origin, Source, Status
from memories.models.upkeep import Step, StepMemory
from memories.providers.judges import are_same
from memories.store import index
from memories.store.access import SYSTEM, lock_memory
from memories.store.edit import edit_memory
from memories.store.fields import MAX_ENTITIES
from memories.store.lifecycle import archive_memories
from memories.text.sameness import same_wording
from memories.text.tokens import terms
from memories.upkeep.round import Round, require_unchanged
from memories.upkeep.strength import is_exempt
from memories.upkeep.twins import Pair, candidate_pairs

# Memories that are less alike than this are not worth the judge's time.
JUDGED_COSINE = 0.7


@dataclass(frozen=True)
class _Match:
    kept: Memory
    dropped: Memory


def merge(round_: Round, memories: Sequence[Memory]) -> None:
    """Each archived memory was compared with the one that stays, never reached through a third."""
    pairs = [pair for pair in candidate_pairs(memories, round_.now) if _is_open(pair.first) and _is_open(pair.second)]
    matches = sorted(_matches(pairs), key=lambda match: (match.kept.created_at, match.kept.id))
    if not matches:
        return
    ids = [match.dropped.id for match in matches]
    # An active memory that was merged before is one that somebody brought back.
    spared = set(
        StepMemory.objects.filter(memory__in=ids, step__kind=Step.Kind.MERGE).values_list("memory_id", flat=True)
    )
    absorbers = set(Step.objects.filter(result__in=ids, kind=Step.Kind.MERGE).values_list("result_id", flat=True))
    groups: dict[Memory, list[Memory]] = defaultdict(list)
    gone: set[UUID] = set()
    for match in matches:
        would_drift = match.dropped.id in absorbers and not same_wording(match.kept.content, match.dropped.content)
        is_taken = match.dropped in groups or gone & {match.kept.id, match.dropped.id}
        if not (would_drift or is_taken or match.dropped.id in spared):
            groups[match.kept].append(match.dropped)
            gone.add(match.dropped.id)
    for kept, dropped in groups.items():
        _absorb(round_, kept, dropped)


def release(memories: Sequence[Memory]) -> None:
    """A duplicate that is active again no longer shares the fate of the memory that it was merged into."""
    merged = StepMemory.objects.filter(memory__in=memories, step__kind=Step.Kind.MERGE).values("memory")
    Source.objects.filter(memory__in=merged, memory__status=Status.ACTIVE, parent__isnull=False).delete()


def _is_open(memory: Memory) -> bool:
    return memory.status == Status.ACTIVE and memory.origin not in (Origin.DERIVED, Origin.SUMMARY) and not memory.wrong


def _matches(pairs: Sequence[Pair]) -> list[_Match]:
    near = (
        pair for pair in pairs if pair.cosine >= JUDGED_COSINE or same_wording(pair.first.content, pair.second.content)
    )
    matches = [match for match in map(_ordered, near) if match]
    verdicts = are_same([(match.dropped.content, match.kept.content) for match in matches])
    return [match for match, is_same in zip(matches, verdicts, strict=True) if is_same]


def _ordered(pair: Pair) -> _Match | None:
    def worth(memory: Memory) -> tuple[object, ...]:
        fullness = len(terms(memory.content)), memory.pinned, len(memory.metadata), bool(memory.summary)
        return *fullness, -memory.created_at.timestamp(), memory.id

    dropped, kept = sorted((pair.first, pair.second), key=worth)
    loses_metadata = any(
        name not in kept.metadata or kept.metadata[name] != item for name, item in dropped.metadata.items()
    )
    return None if is_exempt(dropped) or loses_metadata else _Match(kept, dropped)


def _absorb(round_: Round, kept: Memory, dropped: list[Memory]) -> None:
    with round_.attempt() as log:
        require_unchanged([kept, *dropped])
        entities = list(dict.fromkeys(name for each in (kept, *dropped) for name in each.entities))[:MAX_ENTITIES]
        importance = max(each.importance for each in (kept, *dropped))
        edit_memory(SYSTEM, kept.id, {"importance": importance, "entities": entities}, "Merged with its duplicates")
        kept = lock_memory(SYSTEM, kept.id)
        _inherit(kept, dropped)
        archived = archive_memories(SYSTEM, [each.id for each in dropped], "Merged into a memory that says the same")
        round_.record(log, Step.Kind.MERGE, archived, kept)
        round_.counts["merged"] += len(archived)


def _inherit(kept: Memory, dropped: list[Memory]) -> None:
    """The kept memory takes over the others' use and passages, so a later correction withholds those passages too.

    Each duplicate is also linked beneath it: erasing the one memory that can be seen must not leave its copies.
    """
    kept.reinforcements += sum(each.reinforcements + 1 for each in dropped)
    kept.recalls += sum(each.recalls for each in dropped)
    kept.helpful += sum(each.helpful for each in dropped)
    times = (time for each in (kept, *dropped) for time in (each.created_at, each.reinforced_at, each.recalled_at))
    kept.reinforced_at = max(filter(None, times))
    kept.save(update_fields=["reinforcements", "recalls", "helpful", "reinforced_at"])
    spans = Source.objects.filter(message__isnull=False, corrected=False).values_list("message_id", "start", "end")
    links = [
        Source(memory=kept, version=kept.version, message_id=message_id, start=start, end=end)
        for message_id, start, end in set(spans.filter(memory__in=dropped)) - set(spans.filter(memory=kept))
    ]
    links += [Source(memory=each, version=each.version, parent=kept) for each in dropped]
    for link in links:
        link.owner_id = kept.owner_id
    Source.objects.bulk_create(links)
    index.refresh_memories([kept])
