"""Why extraction kept or dropped each part of a message."""

from typing import Any
from uuid import UUID

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memories.conversations.extraction.candidates import Reason
from memories.conversations.sessions import visible_messages
from memories.models.decisions import Decision
from memoryhub.api.base import ApiView, operation
from memoryhub.api.paging import PageQuery, page_of, paged
from tenants.lookup import first_or_404
from tenants.models import Scope


class ShownDecision(serializers.Serializer[Any]):
    text = serializers.SerializerMethodField(help_text="The part of the message's text from `start` to `end`.")
    start = serializers.IntegerField()
    end = serializers.IntegerField()
    outcome = serializers.ChoiceField(Decision.Outcome.values)
    reason = serializers.ChoiceField([reason.value for reason in Reason])
    method = serializers.ChoiceField(Decision.Method.values)
    memory_id = serializers.UUIDField(allow_null=True)

    def get_text(self, decision: Decision) -> str:
        return decision.of(self.context["text"])


class Decisions(ApiView):
    @operation(Scope.READ, query=PageQuery, reply=page_of(ShownDecision))
    def get(self, request: Request, message_id: UUID) -> Response:
        """What extraction made of each part of a message, in order. Empty until its job has run."""
        message = first_or_404(
            visible_messages(self.caller).filter(id=message_id).only("text"), "There is no such message."
        )

        def show(page: list[Decision]) -> Any:
            return ShownDecision(page, many=True, context={"text": message.text}).data

        return Response(paged(message.decisions.all(), self.query, show, order=("id",)))
