"""The context for an agent's next turn."""

from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memories.conversations.context import ContextRequest, build_context
from memories.conversations.context.build import DEFAULT_MAX_TOKENS, DEFAULT_TOP_K
from memories.conversations.messages import MAX_TEXT_CHARACTERS
from memories.recall.query import MAX_TOP_K
from memories.store.fields import MAX_LENGTHS
from memories.store.filters import MemoryFilter
from memoryhub.api.base import ApiView, operation
from memoryhub.api.conversations import Owner
from memoryhub.api.fields import CallerId, Flag, JsonObject, Number, SharedFields, Text, Whole
from memoryhub.api.recall import RecallFilters
from tenants.errors import Invalid
from tenants.models import Scope

MAX_TOKENS = 1_000_000


class ContextBody(Owner, SharedFields):
    session_id = CallerId()
    query = Text(
        required=False,
        allow_blank=True,
        allow_null=True,
        max_length=MAX_TEXT_CHARACTERS,
        help_text="What the user has just said. If left out, the session's last user message.",
    )
    max_tokens = Whole(default=DEFAULT_MAX_TOKENS, min_value=1, max_value=MAX_TOKENS)
    top_k = Whole(default=DEFAULT_TOP_K, min_value=1, max_value=MAX_TOP_K, help_text="The most items to recall.")
    min_score = Number(required=False, min_value=0, max_value=1, help_text="By default, enough to keep out noise.")
    namespace = CallerId(allow_blank=True, help_text="Short for `filters.namespace`.")
    memory_type = Text(
        required=False,
        allow_null=True,
        max_length=MAX_LENGTHS["memory_type"],
        help_text="Short for `filters.memory_type`.",
    )
    filters = RecallFilters(required=False, allow_null=True, help_text="Narrow what the query recalls.")
    rewrite_query = Flag(default=False, help_text="Have the chat model, if any, make a follow-up stand alone.")
    include_query = Flag(default=False, help_text="End with the query as a user message, unless it is the last turn.")


class ShownContext(serializers.Serializer[Any]):
    messages = serializers.ListField(child=JsonObject(), help_text="Chat Completions messages.")
    token_count = serializers.IntegerField()
    memory_ids = serializers.ListField(child=serializers.UUIDField())
    message_ids = serializers.ListField(child=serializers.UUIDField(), help_text="The messages that were recalled.")


class BuildContext(ApiView):
    @operation(Scope.READ, body=ContextBody, reply=ShownContext, safe=True)
    def post(self, request: Request) -> Response:
        """Standing preferences, working state, summary, recalled items and the latest turns, within `max_tokens`."""
        fields = {name: value for name, value in self.body.items() if value is not None}
        filters = dict(fields.pop("filters", {}))
        for name in ("namespace", "memory_type"):
            if name in fields and filters.setdefault(name, fields[name]) != fields.pop(name):
                raise Invalid(f"{name}: differs from filters.{name}.")
        fields["filters"] = MemoryFilter(**filters) if filters else None
        return Response(vars(build_context(self.caller, ContextRequest(**fields))))
