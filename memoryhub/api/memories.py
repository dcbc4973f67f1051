"""A memory as agents send it and get it back."""

from collections.abc import Mapping, Sequence
from typing import Any
from uuid import UUID

from rest_framework import serializers

from memories.knowledge.citations import citation_of
from memories.models import AccessScope, Memory, Status
from memories.models.passage import Passage
from memories.models.withdrawal import HiddenPassage
from memories.privacy.items import Erased, erase_memory
from memories.store import subjects
from memories.store.access import Caller, get_owned_memory
from memories.store.drafts import Draft
from memories.store.edit import check_version
from memories.store.fields import MAX_CONTENT, MAX_ENTITIES, MAX_LENGTHS
from memories.store.lifecycle import check_removal
from memories.store.lineage import source_message_ids
from memories.visibility.rule import GAP
from memoryhub.api.fields import CallerId, Choice, Flag, Id, Items, JsonObject, Number, Strict, Text, Time
from tenants.models import Scope

# Stored as empty text, and shown as null.
OPTIONAL_TEXT = [field.name for field in Memory._meta.fields if field.blank]


def _optional_text(name: str) -> Text:
    return Text(required=False, allow_null=True, allow_blank=True, max_length=MAX_LENGTHS[name])


class MemoryChange(Strict):
    content = Text(required=False, max_length=MAX_CONTENT)
    user_id = CallerId()
    agent_id = CallerId()
    session_id = CallerId()
    team_id = CallerId()
    summary = _optional_text("summary")
    entities = Items(child=CallerId(allow_null=False), required=False, allow_null=True, max_length=MAX_ENTITIES)
    memory_type = Text(required=False, max_length=MAX_LENGTHS["memory_type"])
    importance = Number(required=False, min_value=0, max_value=1)
    confidence = Number(required=False, min_value=0, max_value=1)
    access_scope = Choice(AccessScope.values, required=False)
    namespace = _optional_text("namespace")
    key = _optional_text("key")
    pinned = Flag(required=False)
    metadata = JsonObject(required=False, allow_null=True, help_text="Up to 16 KB.")
    event_at = Time(required=False, allow_null=True, help_text="When the thing described happened, or will.")
    valid_from = Time(required=False, allow_null=True)
    valid_to = Time(required=False, allow_null=True)
    expires_at = Time(required=False, allow_null=True)
    reason = _optional_text("reason")


class NewMemory(MemoryChange):
    content = Text(max_length=MAX_CONTENT)
    source_message_ids = Items(child=Id(), required=False, allow_null=True, max_length=500)
    event_id = CallerId(help_text="Your own id for this write. A retry with it stores nothing more.")
    dedupe = Flag(required=False, help_text="False stores the memory even if it repeats another.")


class MemoryFilters(Strict):
    """The fields of `memories.store.filters.MemoryFilter` that both lists and recall take."""

    user_id = CallerId()
    agent_id = CallerId()
    session_id = CallerId()
    team_id = CallerId()
    memory_type = Text(required=False, allow_null=True, max_length=MAX_LENGTHS["memory_type"])
    status = Choice(Status.values, required=False, allow_null=True)
    access_scope = Choice(AccessScope.values, required=False, allow_null=True)
    namespace = _optional_text("namespace")
    namespace_prefix = CallerId()
    key = _optional_text("key")
    entity = CallerId()
    pinned = Flag(required=False, allow_null=True)
    created_after = Time(required=False, allow_null=True)
    created_before = Time(required=False, allow_null=True)


class ShownCitation(serializers.Serializer[Any]):
    document_id = serializers.UUIDField()
    name = serializers.CharField(allow_null=True)
    page = serializers.IntegerField(allow_null=True, help_text="In a PDF, counted from 1.")
    heading = serializers.CharField(allow_null=True, help_text="With those above it, as in `Leave > Parents`.")


class ShownMemory(serializers.Serializer[Any]):
    memory_id = serializers.UUIDField()
    user_id = serializers.CharField(allow_null=True)
    agent_id = serializers.CharField(allow_null=True)
    session_id = serializers.CharField(allow_null=True)
    team_id = serializers.CharField(allow_null=True)
    content = serializers.CharField()
    summary = serializers.CharField(allow_null=True)
    entities = serializers.ListField(child=serializers.CharField())
    memory_type = serializers.CharField()
    importance = serializers.FloatField()
    confidence = serializers.FloatField()
    access_scope = serializers.ChoiceField(AccessScope.values)
    namespace = serializers.CharField(allow_null=True)
    key = serializers.CharField(allow_null=True)
    speaker = serializers.CharField(allow_null=True, help_text="Who said it, if the message had a `name`.")
    pinned = serializers.BooleanField()
    metadata = JsonObject()
    status = serializers.ChoiceField(Status.values)
    version = serializers.IntegerField()
    superseded_by = serializers.UUIDField(allow_null=True)
    source_message_ids = serializers.ListField(child=serializers.UUIDField())
    document = ShownCitation(allow_null=True, help_text="If it is a passage of a document.")
    event_at = Time(allow_null=True)
    valid_from = Time()
    valid_to = Time(allow_null=True)
    expires_at = Time(allow_null=True)
    created_at = Time()
    updated_at = Time()


class WrittenMemory(ShownMemory):
    masked = serializers.ListField(child=serializers.CharField(), help_text="The kinds of personal data masked.")


class ShownPassage(serializers.Serializer[Any]):
    passage_id = serializers.UUIDField(source="id")
    message_id = serializers.UUIDField()
    start = serializers.IntegerField()
    end = serializers.IntegerField()
    kind = serializers.ChoiceField(HiddenPassage.Kind.values)
    created_at = Time()


class ShownErased(serializers.Serializer[Any]):
    counts = serializers.DictField(child=serializers.IntegerField(), help_text="The rows removed, by kind.")
    doubtful = ShownPassage(many=True, help_text="These may repeat it. They are hidden, for staff to cut or release.")


_SHOWN_FIELDS = [one.name for one in Memory._meta.fields if one.name in ShownMemory().fields and not one.is_relation]


def show_memory(memory: Memory, message_ids: Sequence[Any]) -> dict[str, Any]:
    """A `ShownMemory`, built by hand because recall shows many. Load its `owner`, `agent` and `audience` too."""
    return {
        "memory_id": memory.id,
        "user_id": memory.user_id,
        "agent_id": memory.agent.external_id if memory.agent else None,
        "team_id": memory.audience.external_id if memory.access_scope == AccessScope.TEAM else None,
        **{name: None if (value := getattr(memory, name)) == "" else value for name in _SHOWN_FIELDS},
        "superseded_by": memory.superseded_by_id,
        "source_message_ids": list(message_ids),
        "document": vars(citation) if (citation := citation_of(memory)) else None,
        # A stale memory was made from text that has been withdrawn since.
        **({"content": GAP, "summary": None, "entities": []} if memory.stale else {}),
    }


def show_memories(memories: Sequence[Memory]) -> list[dict[str, Any]]:
    sources = source_message_ids(memory.id for memory in memories)
    return [show_memory(memory, sources[memory.id]) for memory in memories]


def draft_of(caller: Caller, body: Mapping[str, Any]) -> Draft:
    """A validated `NewMemory` as the store takes it."""
    fields = {name: value for name, value in body.items() if value is not None}
    party = caller.party(fields.pop("user_id", None), fields.pop("agent_id", None))
    team = subjects.team(fields.pop("team_id")) if "team_id" in fields else None
    spans = [Passage(message_id) for message_id in dict.fromkeys(fields.pop("source_message_ids", ()))]
    return Draft(owner=party.owner, agent=party.agent, team=team, spans=spans, **fields)


def changes_of(caller: Caller, body: Mapping[str, Any]) -> dict[str, Any]:
    """A validated `MemoryChange` as the store takes it. A null clears its field."""
    cleared: dict[str, Any] = {**dict.fromkeys(OPTIONAL_TEXT, ""), "entities": [], "metadata": {}}
    changes = {name: cleared.get(name) if value is None else value for name, value in body.items()}
    if "agent_id" in changes:
        changes["agent"] = caller.agent(changes.pop("agent_id"))
    if "team_id" in changes:
        team_id = changes.pop("team_id")
        changes["team"] = team_id and subjects.team(team_id)
    if changes.get("valid_from", True) is None:
        del changes["valid_from"]
    return {name: value for name, value in changes.items() if name not in ("user_id", "reason")}


def erase_for(caller: Caller, memory_id: UUID, expected_version: int | None = None) -> Erased:
    """Erase a memory on a key's behalf."""
    caller.require(Scope.ERASE)
    memory = get_owned_memory(caller, memory_id)
    check_version(memory, expected_version)
    check_removal(caller, memory)
    return erase_memory(caller.actor, memory)
