"""What the OpenAPI document says of every operation: its key, its scope, its errors and its headers."""

from typing import Any

from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import OpenApiParameter, extend_schema_field
from rest_framework import serializers
from rest_framework.fields import empty
from rest_framework.views import APIView


class Problem(serializers.Serializer[Any]):
    """An RFC 9457 problem. `code` is stable; `detail` names the field and the cause."""

    type = serializers.CharField()
    title = serializers.CharField()
    status = serializers.IntegerField()
    code = serializers.CharField()
    detail = serializers.CharField()


def documented_as(shape: Any, **options: Any) -> Any:
    """A field that passes any value on unchecked, and that the document describes as `shape`."""

    @extend_schema_field(shape)
    class Unchecked(serializers.Field[Any, Any, Any, Any]):
        def run_validation(self, data: Any = None) -> Any:
            return super().run_validation(data) if data is empty else data

    return Unchecked(**options)


class RouteSchema(AutoSchema):
    @property
    def declared(self) -> Any:
        return getattr(self.view, self.method.lower()).operation

    def get_auth(self) -> list[Any]:
        return [{"apiKey": []}]

    def get_operation_id(self) -> str:
        words = [word.strip("{}").replace("-", "_") for word in self.path.removeprefix("/v1").split("/") if word]
        return "_".join([self.method.lower(), *words])

    def get_description(self) -> str:  # type: ignore[override]
        own = getattr(self.view, self.method.lower()).__doc__ or ""
        scope = self.declared.scope
        return " ".join(own.split()) + ("" if scope == "any" else f" Needs the `{scope}` scope.")

    def get_override_parameters(self) -> list[Any]:
        headers = ["If-Match"] if self.method in ("PUT", "PATCH") else []
        if self.method == "POST" and not self.declared.safe:
            headers.append("Idempotency-Key")
        return [OpenApiParameter(name, str, OpenApiParameter.HEADER) for name in headers]

    def _is_list_view(self, serializer: Any = None) -> bool:
        return False

    def _get_response_bodies(self, direction: Any = "response") -> Any:
        problem = {"application/problem+json": {"schema": self.resolve_serializer(Problem(), direction).ref}}
        errors = {codes: {"description": "A problem", "content": problem} for codes in ("4XX", "5XX")}
        return super()._get_response_bodies(direction) | errors

    def _map_basic_serializer(self, serializer: Any, direction: Any) -> Any:
        schema = super()._map_basic_serializer(serializer, direction)
        # Request serializers refuse fields that they do not know.
        return schema | {"additionalProperties": False} if schema and hasattr(serializer, "unchecked") else schema


def json_schema_of(serializer: type[serializers.Serializer[Any]]) -> dict[str, Any]:
    """A flat serializer's JSON Schema, with each field of one plain type, which is all that some models accept."""
    mapper = RouteSchema()
    mapper.view, mapper.method = APIView(request=None), "POST"
    schema = mapper._map_basic_serializer(serializer(), "request")
    for field in schema["properties"].values():
        field.pop("nullable", None)
        if isinstance(field["type"], list):
            field["type"] = field["type"][0]
        if field.get("format") != "date-time":
            field.pop("format", None)
    return {name: value for name, value in schema.items() if name != "description"}
