"""Listing and merging users."""

from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memories.conversations.listing import user_overviews, visible_users
from memories.conversations.merge import merge_users
from memories.models import Subject
from memoryhub.api.base import ApiView, JobStarted, accepted, operation
from memoryhub.api.fields import CallerId, Strict, Time
from memoryhub.api.paging import PageQuery, page_of, paged
from tenants.models import Scope


class ShownUser(serializers.Serializer[Any]):
    user_id = serializers.CharField(source="user.external_id")
    memory_count = serializers.IntegerField(help_text="Current memories.")
    session_count = serializers.IntegerField()
    paused = serializers.BooleanField(source="user.paused")
    created_at = Time(source="user.created_at")
    last_active_at = Time(allow_null=True, help_text="The last write to a session or a current memory.")


class UserQuery(PageQuery):
    user_id = CallerId()


class Users(ApiView):
    @operation(Scope.READ, query=UserQuery, reply=page_of(ShownUser))
    def get(self, request: Request) -> Response:
        """List users, newest first."""
        users = visible_users(self.caller)
        if self.caller.user(self.query.get("user_id")) and "user_id" in self.query:
            users = users.filter(external_id=self.query["user_id"])
        return Response(paged(users, self.query, self._show))

    def _show(self, users: list[Subject]) -> Any:
        return ShownUser(user_overviews(self.caller, users), many=True).data


class UserMerge(Strict):
    from_user_id = CallerId(required=True, allow_null=False, help_text="The user who ceases to exist.")
    user_id = CallerId(required=True, allow_null=False)


class Merge(ApiView):
    @operation(Scope.WRITE, body=UserMerge, reply=JobStarted, status=202)
    def post(self, request: Request) -> Response:
        """Move everything of one user's to another, as when a visitor signs in. It can't be undone."""
        return accepted(merge_users(self.caller, self.body["from_user_id"], self.body["user_id"]))
