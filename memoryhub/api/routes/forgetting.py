"""Forgetting by description, and the passages that are hidden because of something withdrawn."""

from typing import Any
from uuid import UUID

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memories.conversations.forgetting.described import MAX_DESCRIPTION, find_described
from memories.models.withdrawal import HiddenPassage
from memories.privacy.items import cut_hidden
from memories.store import subjects
from memories.visibility.review import get_passage, passages_for, release_passage
from memoryhub.api.base import ApiView, operation
from memoryhub.api.fields import CallerId, Choice, Flag, Strict, Text
from memoryhub.api.memories import ShownPassage
from memoryhub.api.paging import PageQuery, page_of, paged
from tenants.models import Scope


class Description(Strict):
    user_id = CallerId()
    agent_id = CallerId(help_text="With no user, the agent whose own memory it is.")
    query = Text(max_length=MAX_DESCRIPTION, help_text='What to forget, such as "my gate code".')
    dry_run = Flag(default=False, help_text="Change nothing, and give each item's text. Needs the `read` scope too.")


class ForgottenItem(serializers.Serializer[Any]):
    kind = serializers.ChoiceField(["memory", "message"])
    memory_id = serializers.UUIDField(required=False)
    message_id = serializers.UUIDField(required=False)
    content = serializers.CharField(required=False, help_text="Only in a dry run.")


class Forgotten(serializers.Serializer[Any]):
    dry_run = serializers.BooleanField()
    forgotten = ForgottenItem(many=True)


class Forget(ApiView):
    def prepare(self) -> Any:
        if self.body["dry_run"]:
            self.caller.require(Scope.READ)
        party = self.caller.party(self.body.get("user_id"), self.body.get("agent_id"))
        return find_described(self.caller, party.owner, self.body["query"])

    def remember(self, data: Any) -> Any:
        return None if data["dry_run"] else data

    def replay(self, kept: Any) -> Any:
        return kept or {"dry_run": True, "forgotten": self.prepare().preview()}

    @operation(Scope.WRITE, body=Description, reply=Forgotten)
    def post(self, request: Request) -> Response:
        """Move the memories that a description means to the trash, and hide the passages that said or echo them."""
        dry_run = self.body["dry_run"]
        return Response(
            {"dry_run": dry_run, "forgotten": self.prepared.preview() if dry_run else self.prepared.forget()}
        )


class PassageQuery(PageQuery):
    user_id = CallerId()
    kind = Choice(HiddenPassage.Kind.values, required=False)


class Passages(ApiView):
    @operation(Scope.READ, query=PassageQuery, reply=page_of(ShownPassage))
    def get(self, request: Request) -> Response:
        """The passages of messages that are hidden from agents, newest first. Their text is in the transcript."""
        hidden = passages_for(self.caller)
        if user := self.caller.user(self.query.get("user_id")):
            hidden = hidden.filter(subjects.matching(user, "owner__"))
        return Response(paged(hidden, self.query, ShownPassage, filters=["kind"]))


class OnePassage(ApiView):
    unlimited = ("DELETE",)

    @operation(Scope.ERASE, status=204)
    def delete(self, request: Request, passage_id: UUID) -> Response:
        """Cut a hidden passage out of its message, for good."""
        cut_hidden(self.caller.actor, get_passage(self.caller, passage_id))
        return Response(status=204)


class Release(ApiView):
    @operation(Scope.ADMIN, body=Strict, reply=ShownPassage)
    def post(self, request: Request, passage_id: UUID) -> Response:
        """Let agents see a hidden passage again."""
        return Response(ShownPassage(release_passage(self.caller, passage_id)).data)
