"""The tenant's policies."""

from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from memories.store.fields import check_json
from memoryhub.api.base import ApiView, operation
from tenants.errors import Invalid
from tenants.models import Scope
from tenants.policies import change_policies, show_policies


class Settings(ApiView):
    unlimited = ("GET", "PATCH")

    @operation(Scope.ADMIN, reply=OpenApiTypes.OBJECT)
    def get(self, request: Request) -> Response:
        """The time zone and each section of policy. Secrets are never shown."""
        return Response(show_policies())

    @extend_schema(request=OpenApiTypes.OBJECT)
    @operation(Scope.ADMIN, reply=OpenApiTypes.OBJECT)
    def patch(self, request: Request) -> Response:
        """Merge the values given into the settings. A null puts a value back to its default."""
        changes: Any = request.data
        if not isinstance(changes, dict):
            raise Invalid("body: must be a JSON object.")
        check_json(changes, "body")
        change_policies(self.caller.actor, changes)
        return Response(show_policies())
