"""What the OpenAPI document says of every operation: its key, its scope, its errors and its headers."""

from typing import Any

from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import ComponentRegistry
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


def only_v1(endpoints: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """The other routes speak others' protocols, such as mem0's, or are no API at all, such as `/docs`."""
    return [endpoint for endpoint in endpoints if endpoint[0].startswith("/v1/")]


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
        needs = {"any": "", "operator": " Needs an operator key."}.get(scope, f" Needs the `{scope}` scope.")
        return " ".join(own.split()) + needs

    def get_override_parameters(self) -> list[Any]:
        headers = ["If-Match"] if self.method in ("PUT", "PATCH") else []
        if self.method == "POST" and not self.declared.safe:
            headers.append("Idempotency-Key")
        return [OpenApiParameter(name, str, OpenApiParameter.HEADER) for name in headers]

    def get_operation(self, path: str, path_regex: str, path_prefix: str, method: str, registry: Any) -> Any:
        # Without an action, a GET with no id in its path would be documented as an array.
        self.view.action = method.lower()  # type: ignore[attr-defined]
        operation: Any = super().get_operation(path, path_regex, path_prefix, method, registry)
        if isinstance(self.get_request_serializer(), type):  # one with no fields would be left out
            empty_object = {"type": "object", "additionalProperties": False}
            operation.setdefault("requestBody", {"content": {"application/json": {"schema": empty_object}}})
        problem = {"application/problem+json": {"schema": self.resolve_serializer(Problem(), "response").ref}}
        operation["responses"] |= {codes: {"description": "A problem", "content": problem} for codes in ("4XX", "5XX")}
        return operation

    def resolve_serializer(self, serializer: Any, direction: Any, bypass_extensions: bool = False) -> Any:
        component = super().resolve_serializer(serializer, direction, bypass_extensions)
        if component.schema and hasattr(serializer, "unchecked"):  # a request's, which refuses unknown fields
            component.schema["additionalProperties"] = False
        return component


def json_schema_of(serializer: type[serializers.Serializer[Any]]) -> dict[str, Any]:
    """A flat serializer's JSON Schema, with each field of one plain type, which is all that some models accept."""
    mapper = RouteSchema()
    mapper.view, mapper.method, mapper.registry = APIView(request=None), "POST", ComponentRegistry()
    schema = mapper.resolve_serializer(serializer(), "request").schema
    for field in schema["properties"].values():
        field.pop("nullable", None)
        if isinstance(field["type"], list):
            field["type"] = field["type"][0]
        if field.get("format") != "date-time":
            field.pop("format", None)
    return {name: value for name, value in schema.items() if name != "description"}
