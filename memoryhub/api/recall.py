"""A recall as agents ask for it and get it back."""

from collections.abc import Mapping
from typing import Any

from rest_framework import serializers

from memories.recall import Item, Reason, Recalled, RecallQuery
from memories.recall.query import KINDS, MAX_QUERY_LENGTH, MAX_TOP_K
from memories.store.filters import MemoryFilter
from memoryhub.api.fields import CallerId, Choice, Flag, Items, JsonObject, Number, SharedFields, Text, Time, Whole
from memoryhub.api.memories import MemoryFilters, ShownCitation, show_memory


class RecallFilters(MemoryFilters):
    metadata = JsonObject(required=False, allow_null=True, help_text="The item's metadata must contain this.")
    min_importance = Number(required=False, allow_null=True, min_value=0, max_value=1)


class Retrieve(SharedFields):
    query = Text(max_length=MAX_QUERY_LENGTH)
    user_id = CallerId()
    agent_id = CallerId(help_text="With no `user_id`, recalls the agent's own memories.")
    top_k = Whole(required=False, min_value=1, max_value=MAX_TOP_K, help_text="Default 5.")
    include = Items(child=Choice(KINDS), required=False, allow_empty=False, max_length=10, help_text="Default both.")
    filters = RecallFilters(required=False, allow_null=True)
    as_of = Time(required=False, allow_null=True, help_text="Recall what was true, and had been said, at this time.")
    min_score = Number(required=False, min_value=0, max_value=1, help_text="0.3 keeps off-topic results out.")
    rerank = Flag(required=False, help_text="Blend in a cross-encoder's opinion. Much slower.")
    explain = Flag(required=False, help_text="Add each item's signals, what was left out, and timings.")


class Passage(serializers.Serializer[Any]):
    """Where the content lies in a long message, in Unicode code points."""

    start = serializers.IntegerField()
    end = serializers.IntegerField()
    message_length = serializers.IntegerField()


class RecalledItem(serializers.Serializer[Any]):
    """A memory also has all of a memory's fields."""

    kind = serializers.ChoiceField(["memory", "message"])
    content = serializers.CharField(help_text="In a message, `[…]` stands for a fact that no longer holds.")
    speaker = serializers.CharField(allow_null=True, help_text="Who said it, if the message had a `name`.")
    passage = Passage(required=False, help_text="Present if `content` is only a part of the message.")
    score = serializers.FloatField()
    created_at = Time()
    source_message_ids = serializers.ListField(child=serializers.UUIDField())
    memory_id = serializers.UUIDField(required=False)
    document = ShownCitation(required=False, allow_null=True)
    message_id = serializers.UUIDField(required=False)
    session_id = serializers.CharField(allow_null=True)
    agent_id = serializers.CharField(allow_null=True)
    role = serializers.CharField(required=False)
    name = serializers.CharField(required=False, allow_null=True)
    namespace = serializers.CharField(allow_null=True)
    metadata = JsonObject()
    signals = serializers.DictField(child=serializers.FloatField(), required=False)


class LeftOutItem(serializers.Serializer[Any]):
    kind = serializers.ChoiceField(["memory", "message"])
    id = serializers.UUIDField()
    score = serializers.FloatField()
    reason = serializers.ChoiceField([reason.value for reason in Reason])


class Retrieved(serializers.Serializer[Any]):
    items = RecalledItem(many=True)
    reranked = serializers.BooleanField(required=False, help_text="With `rerank`: false if no reranker was ready.")
    by_meaning = serializers.BooleanField(required=False)
    left_out = LeftOutItem(many=True, required=False)
    timings = serializers.DictField(child=serializers.FloatField(), required=False)


def recall_query(body: Mapping[str, Any]) -> RecallQuery:
    """A validated `Retrieve` as recall takes it."""
    return RecallQuery(**{**body, "filters": MemoryFilter(**body["filters"]) if body.get("filters") else None})


def show_recalled(query: RecallQuery, recalled: Recalled) -> dict[str, Any]:
    shown: dict[str, Any] = {"items": [show_item(item, query.explain) for item in recalled.items]}
    if query.rerank:
        shown["reranked"] = recalled.reranked
    if query.explain:
        shown["by_meaning"] = recalled.by_meaning
        # Without their text: a caller that pastes the whole reply into a prompt must not get what was left out.
        shown["left_out"] = [
            {"kind": each.kind, "id": each.id, "score": each.score, "reason": each.reason} for each in recalled.left_out
        ]
        shown["timings"] = {stage: round(spent, 2) for stage, spent in recalled.timings.items()}
    return shown


def show_item(item: Item, explain: bool = False) -> dict[str, Any]:
    shown: dict[str, Any] = {"kind": item.kind, "score": item.score, "content": item.content}
    shown["speaker"] = item.speaker or None
    if item.memory:
        shown |= show_memory(item.memory, item.source_message_ids)
    elif message := item.message:
        shown |= {
            "message_id": message.id,
            "session_id": message.session.external_id,
            "agent_id": message.agent.external_id if message.agent else None,
            "role": message.role,
            "name": message.name or None,
            "namespace": message.namespace or None,
            "metadata": message.metadata,
            "created_at": message.created_at,
            "source_message_ids": item.source_message_ids,
        }
        if item.passage:
            shown["passage"] = item.passage._asdict() | {"message_length": len(message.text)}
    return shown | {"signals": item.signals} if explain else shown
