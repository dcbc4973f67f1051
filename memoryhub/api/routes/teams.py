"""Teams and their members."""

from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memories.store.teams import MAX_MEMBERS, all_teams, member_ids, set_members
from memoryhub.api.base import ApiView, operation
from memoryhub.api.fields import CallerId, Items, Strict
from memoryhub.api.paging import PageQuery, page_of, paged
from tenants.models import Scope


class ShownTeam(serializers.Serializer[Any]):
    team_id = serializers.CharField(source="external_id")
    member_count = serializers.IntegerField()


class Membership(Strict):
    user_ids = Items(child=CallerId(allow_null=False), max_length=MAX_MEMBERS)


class ShownMembership(serializers.Serializer[Any]):
    team_id = serializers.CharField()
    user_ids = serializers.ListField(child=serializers.CharField())


class Teams(ApiView):
    @operation(Scope.ADMIN, query=PageQuery, reply=page_of(ShownTeam))
    def get(self, request: Request) -> Response:
        """List the teams, newest first."""
        return Response(paged(all_teams(), self.query, ShownTeam))


class Members(ApiView):
    @operation(Scope.ADMIN, reply=ShownMembership)
    def get(self, request: Request, team_id: str) -> Response:
        """A team's members. An unknown team has none."""
        return Response({"team_id": team_id, "user_ids": member_ids(team_id)})

    @operation(Scope.ADMIN, body=Membership, reply=ShownMembership)
    def put(self, request: Request, team_id: str) -> Response:
        """Set a team's members, making the team if need be. Anyone left out loses its memories at once."""
        set_members(self.caller, team_id, self.body["user_ids"])
        return Response({"team_id": team_id, "user_ids": member_ids(team_id)})
