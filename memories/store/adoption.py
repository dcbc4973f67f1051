"""Taking in memories that another installation wrote, with their ids, times and versions as they were."""

from collections.abc import Sequence

from audit.log import Log
from memories.models import Memory, Status, Version
from memories.store import index
from memories.store.entities import link_entities
from memories.store.fields import fingerprint
from memories.store.quota import MemoryQuota
from memories.store.versions import bind


def adopt_memories(memories: Sequence[Memory], vectors: Sequence[index.Vectors | None]) -> None:
    """Inside an audited transaction that has locked the owners. Their versions follow in `adopt_versions`."""
    quota = MemoryQuota()
    for memory in memories:
        if memory.status != Status.DELETED:
            quota.take_one()
        memory.fingerprint = fingerprint(memory.content)
    Memory.objects.bulk_create(memories)
    index.index_memories(memories, vectors)
    link_entities(memories, new=True)


def adopt_versions(log: Log, versions: Sequence[Version]) -> None:
    """Each is bound to this tenant's chain under a new key, so that verifying the audit log covers it."""
    for version in versions:
        bind(log, version, "imported")
    Version.objects.bulk_create(versions)
