"""Rewriting a summary or another derived memory from what its sources say now."""

from collections.abc import Sequence
from uuid import UUID

from audit.log import audited
from memories.models import Memory, Source
from memories.store import index
from memories.store.access import Caller, lock_memory
from memories.store.drafts import Prepared
from memories.store.fields import fingerprint
from memories.store.lineage import outdate_derived
from memories.store.versions import save_changes
from tenants.errors import Invalid

REWRITTEN = ("content", "summary", "metadata", "importance", "confidence")


def rewrite_derived(caller: Caller, memory_id: UUID, prepared: Prepared) -> Memory:
    """Give the memory the draft's text and parents, as a new version if the text differs, and let it be recalled."""
    draft = prepared.draft
    with audited(caller.actor) as log:
        memory = lock_memory(caller, memory_id)
        _relink(memory, draft.parents)
        memory.stale = False
        if memory.content == draft.content:
            memory.save(update_fields=["stale"])
            index.refresh_memories([memory])
            log.add("memory.relinked", memory.id, memory.owner_id)
            return memory
        for name in REWRITTEN:
            setattr(memory, name, getattr(draft, name))
        memory.entities, memory.fingerprint = list(draft.entities), fingerprint(draft.content)
        fields = [*REWRITTEN, "entities", "fingerprint", "stale"]
        save_changes(log, [memory], fields, "rebuilt", draft.reason, vectors=[prepared.vectors])
        outdate_derived([memory])
    return memory


def _relink(memory: Memory, parent_ids: Sequence[UUID]) -> None:
    """Former parents stay linked, marked as corrected: older versions quote them, so their erasure must reach here."""
    links = memory.sources.filter(parent__isnull=False)
    parents = {*links.values_list("parent_id", flat=True), *parent_ids}
    if Memory.objects.filter(id__in=parents, owner=memory.owner_id).count() < len(parents):
        raise Invalid("A source of this memory is gone, or is not its owner's.", "unknown_source")
    links.delete()
    Source.objects.bulk_create(Source(owner_id=memory.owner_id, memory=memory, parent_id=id) for id in parents)
    memory.sources.exclude(parent__in=parent_ids).update(corrected=True)
