"""What a memory keeps beside its content and took from text that has been removed: names, a session's id, metadata."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any
from uuid import UUID

from audit.log import Log
from memories.models import Memory, Message, Origin, Version
from memories.store import index
from memories.store.entities import link_entities
from memories.store.versions import save_changes
from memories.text.entities.lost import lost_names


def drop_cut_names(cut_from: Mapping[UUID, Collection[tuple[str, str]]]) -> None:
    """After a redaction: drop the `entities` that it cut, given each memory's contents as they were and now are.

    Such a name is shorter than the text that was sought, so the search did not find it.
    """

    def kept(memory_id: UUID, names: Sequence[str], content: str) -> list[str]:
        changes = cut_from[memory_id]
        lost = {name for before, after in changes for name in lost_names(names, before, f"{after}\n{content}")}
        return [name for name in names if name not in lost]

    versions = []
    for version in Version.objects.filter(memory__in=cut_from).iterator():
        names = version.snapshot.get("entities") or []
        if (left := kept(version.memory_id, names, version.content)) != names:
            versions.append(Version(id=version.id, snapshot=version.snapshot | {"entities": left}))
    Version.objects.bulk_update(versions, ["snapshot"], batch_size=100)
    memories = []
    for memory in Memory.objects.filter(id__in=cut_from).iterator():
        if (left := kept(memory.id, memory.entities, memory.content)) != memory.entities:
            memory.entities = left
            memories.append(memory)
    if memories:
        Memory.objects.bulk_update(memories, ["entities"], batch_size=100)
        index.refresh_memories(memories)
        link_entities(memories)


def pass_to_remaining(log: Log, memory_ids: Collection[UUID], going: Any) -> None:
    """Memories that were first learned from the messages `going` take the labels of the next that said the same."""
    for memory in Memory.objects.filter(id__in=memory_ids, origin=Origin.EXTRACTED):
        said = Message.objects.filter(uses__memory=memory).select_related("session").order_by("received_at", "position")
        said = said.only("metadata", "session__external_id")
        first = said.filter(id__in=going, received_at__lte=memory.created_at).first()
        heir = said.exclude(id__in=going).first()
        if first is None or heir is None:
            continue
        before = memory.session_id, memory.metadata
        if memory.session_id == first.session.external_id:
            memory.session_id = heir.session.external_id
        memory.metadata = _without(memory.metadata, first.metadata, heir.metadata)
        versions = list(memory.versions.only("snapshot", "memory"))
        for version in versions:
            version.snapshot["metadata"] = _without(version.snapshot["metadata"], first.metadata, heir.metadata)
        Version.objects.bulk_update(versions, ["snapshot"], batch_size=100)
        if (memory.session_id, memory.metadata) != before:
            save_changes(log, [memory], ["session_id", "metadata"], "redacted")


def _without(metadata: dict[str, Any], going: dict[str, Any], remaining: dict[str, Any]) -> dict[str, Any]:
    """What was set on the memory since it was learned stays."""
    inherited = {name for name in metadata if name in going and metadata[name] == going[name]}
    own = {name: value for name, value in metadata.items() if name not in inherited}
    return own | {name: remaining[name] for name in inherited & remaining.keys()}
