"""Rebuilds a summary or reflection after one of its sources was corrected, withdrawn or erased."""

from collections.abc import Sequence
from contextlib import suppress
from uuid import UUID

from django.db.models import F, QuerySet

from memories.models import Memory, Origin, Status
from memories.models.upkeep import Step
from memories.store import index
from memories.store.access import SYSTEM, lock_memories
from memories.store.lifecycle import delete_memories, restore_memory
from memories.upkeep.derived import place_of, rewrite
from memories.upkeep.distilling import summarise, write_summary
from memories.upkeep.merging import release
from memories.upkeep.reflecting import compose, reflect, theme_of
from memories.upkeep.round import Round, require_unchanged
from memories.upkeep.schedule import is_raw
from tenants.errors import Refusal


def rebuild(round_: Round, memory_id: UUID) -> bool:
    """False if a source changed meanwhile, and it must be tried again."""
    memory = Memory.objects.filter(id=memory_id, stale=True, owner__erased_at=None).first()
    if memory is None:
        return True
    if memory.origin != Origin.DERIVED:
        return _clear(round_, memory)
    parents = list(Memory.objects.filter(uses__memory=memory, uses__corrected=False).distinct())
    sources = [each for each in parents if _stands(each) and place_of(each) == place_of(memory)]
    prepared = None
    if memory.made_by.filter(kind=Step.Kind.REFLECT).exists():
        if reflection := compose(round_, theme_of(memory), sources):
            sources, prepared = reflection
    elif len(sources) > 1:
        prepared = summarise(round_, sources)
    with round_.attempt() as log:
        require_unchanged([memory, *parents])
        if prepared is None or isinstance(prepared, Refusal):
            _retire(memory, sources)
        else:
            rewrite(log, memory, sources, prepared)
        round_.counts["rebuilt"] += 1
        return True
    return False


def orphaned_steps() -> QuerySet[Step]:
    return Step.objects.filter(result=None, sources__gt=0, owner__erased_at=None)


def remake(round_: Round, step: Step) -> None:
    """Erasing or redacting a source takes what was derived from it. Make that anew, unless it was itself erased."""
    left = list(Memory.objects.filter(steps__step=step).select_related("owner"))
    redacted = step.memories.filter(memory__versions__action="redacted", memory__versions__number__gt=F("version"))
    sources = [each for each in left if _stands(each)] if len(left) < step.sources or redacted.exists() else []
    if step.kind == Step.Kind.REFLECT:
        reflect(round_, sources)
    else:
        archived = Memory.objects.filter(id__in=[each.id for each in sources], status=Status.ARCHIVED)
        later = archived.filter(steps__step__kind=Step.Kind.DISTIL, steps__step__created_at__gt=step.created_at)
        sources = list(archived.exclude(id__in=later))
        is_one_place = len({place_of(each) for each in sources}) == 1
        if not (len(sources) > 1 and is_one_place and write_summary(round_, sources)):
            with round_.attempt():
                _bring_back(sources)
    Step.objects.filter(id=step.id).update(sources=0)


def _stands(memory: Memory) -> bool:
    return memory.status in (Status.ACTIVE, Status.ARCHIVED) and is_raw(memory)


def _retire(memory: Memory, sources: Sequence[Memory]) -> None:
    if memory.status == Status.ACTIVE and memory.made_by.filter(kind=Step.Kind.DISTIL).exists():
        _bring_back(sources)
    delete_memories(SYSTEM, [memory.id], "Too few of its sources are left")
    memory.made_by.update(sources=0)


def _bring_back(sources: Sequence[Memory]) -> None:
    for source in lock_memories(SYSTEM, [each.id for each in sources]):
        if source.status == Status.ARCHIVED:
            with suppress(Refusal):
                restore_memory(SYSTEM, source.id, "Its summary is gone")


def _clear(round_: Round, duplicate: Memory) -> bool:
    """A merged duplicate is linked beneath the kept memory only for erasure: it has nothing to rebuild."""
    with round_.attempt():
        for memory in lock_memories(SYSTEM, [duplicate.id]):
            memory.stale = False
            memory.save(update_fields=["stale"])
            index.refresh_memories([memory])
            release([memory])
    return True
