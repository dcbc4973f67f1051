"""An agent's environment."""

from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memories.knowledge.environment import get_environment, set_environment
from memories.models.know_how import Environment
from memoryhub.api.base import ApiView, etag, operation
from memoryhub.api.fields import JsonObject, Strict, Time
from tenants.models import Scope


class NewEnvironment(Strict):
    environment = JsonObject(help_text="Up to 64 KB. A skill that needs what `tools` leaves out stays out of context.")


class ShownEnvironment(serializers.Serializer[Any]):
    agent_id = serializers.CharField()
    environment = JsonObject()
    version = serializers.IntegerField()
    updated_at = Time(allow_null=True)


class AgentEnvironment(ApiView):
    @operation(Scope.READ, reply=ShownEnvironment)
    def get(self, request: Request, agent_id: str) -> Response:
        """The agent's system, tools and limits. One that has set none has an empty object, at version 0."""
        return _reply(agent_id, get_environment(self.caller, agent_id))

    @operation(Scope.WRITE, body=NewEnvironment, reply=ShownEnvironment)
    def put(self, request: Request, agent_id: str) -> Response:
        """Replace the agent's environment. Context for this agent includes it."""
        expected = self.expected_version()
        return _reply(
            agent_id, set_environment(self.caller, agent_id, self.body["environment"], expected_version=expected)
        )


def _reply(agent_id: str, row: Environment | None) -> Response:
    stored = vars(row) if row else {"environment": {}, "version": 0, "updated_at": None}
    shown = ShownEnvironment(stored | {"agent_id": agent_id}).data
    return Response(shown, headers=etag(shown["version"]))
