"""Sessions and messages as agents send them and get them back."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.utils import timezone
from rest_framework import serializers

from memories.conversations.listing import session_overviews
from memories.conversations.messages import NewMessage
from memories.models import Message, Session
from memories.store.access import Caller
from memories.text.message_shapes import ROLES
from memoryhub.api.fields import CallerId, JsonObject, Strict, Time, mended, unix_time
from tenants.errors import Invalid

ITEM_SCHEMA = {
    "type": "object",
    "description": "A Chat Completions message or a Responses item. Other fields are kept as sent.",
    "properties": {
        "role": {"enum": list(ROLES)},
        "content": {"description": "Text, or a list of parts."},
        "name": {"type": ["string", "null"], "description": "The speaker."},
        "created_at": {"description": "When it was said: ISO 8601, or Unix time. Now, if left out."},
    },
    "additionalProperties": True,
}


class Owner(Strict):
    user_id = CallerId(help_text="Whose session it is. A key bound to a user needs none.")
    agent_id = CallerId(help_text="A label beside a user. With no user, the session is the agent's own.")


class ShownSummary(serializers.Serializer[Any]):
    goal = serializers.CharField(allow_blank=True)
    confirmed = serializers.ListField(child=serializers.CharField())
    todos = serializers.ListField(child=serializers.CharField())
    preferences = serializers.ListField(child=serializers.CharField())


class ShownSession(serializers.Serializer[Any]):
    session_id = serializers.CharField(source="session.external_id")
    user_id = serializers.CharField(source="session.owner.user_id", allow_null=True)
    agent_id = serializers.CharField(source="session.agent.external_id", allow_null=True)
    status = serializers.SerializerMethodField(help_text="active or ended.")
    summary = ShownSummary()
    summary_memory_id = serializers.UUIDField(source="session.summary_memory_id", allow_null=True)
    message_count = serializers.IntegerField()
    token_count = serializers.IntegerField(help_text="The summary, and the messages that are not yet in it.")
    total_tokens = serializers.IntegerField(help_text="Every message.")
    created_at = Time(source="session.created_at")
    updated_at = Time(source="session.updated_at")
    ended_at = Time(source="session.ended_at", allow_null=True)

    def get_status(self, overview: Any) -> str:
        return "ended" if overview.session.ended_at else "active"


class ShownMessage(serializers.Serializer[Any]):
    """The fields that were sent, with these beside them. With `raw=true` they are under `item` instead."""

    message_id = serializers.UUIDField()
    created_at = Time()
    agent_id = serializers.CharField(allow_null=True)
    namespace = serializers.CharField(allow_null=True)
    metadata = JsonObject()
    item = JsonObject(required=False)


def show_sessions(caller: Caller, sessions: Sequence[Session]) -> Any:
    """Each session's `owner` and `agent` should be loaded with it."""
    return ShownSession(session_overviews(sessions, caller.bound_agent), many=True).data


def show_message(message: Message, item: dict[str, Any], *, raw: bool = False) -> dict[str, Any]:
    identity = {"message_id": message.id, "created_at": message.created_at}
    labels = {
        "agent_id": message.agent.external_id if message.agent else None,
        "namespace": message.namespace or None,
        "metadata": message.metadata,
    }
    return {**identity, **labels, "item": item} if raw else {**labels, **item, **identity}


def new_messages(items: Sequence[Any]) -> list[NewMessage]:
    return [_new_message(item, f"messages.{number}") for number, item in enumerate(items)]


def _new_message(item: Any, field: str) -> NewMessage:
    if not isinstance(item, Mapping):
        raise Invalid(f'{field}: must be an object, such as {{"role": "user", "content": "Hello"}}.')
    item = mended(item, field)
    if (sent := item.get("created_at")) is None:
        return NewMessage(item)
    try:
        said_at = unix_time(sent) or Time().to_internal_value(sent)
    except serializers.ValidationError:
        raise Invalid(f"{field}.created_at: must be an ISO 8601 time, or seconds or milliseconds since 1970.") from None
    # Clients send UTC wherever the speaker is, so it says nothing of which day "yesterday" was.
    return NewMessage(item, said_at if said_at.utcoffset() else timezone.localtime(said_at))
