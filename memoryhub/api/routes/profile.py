"""A user's profile: reading it, and correcting the fields that the tenant defines."""

from collections.abc import Mapping
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memories.knowledge.profile import build_profile
from memories.knowledge.profile_fields import ProfileField, correct_fields, read_fields
from memories.store.fields import check_json
from memories.store.subjects import Ref, find_subject
from memoryhub.api.base import ApiView, operation
from memoryhub.api.fields import CallerId, Strict, Whole
from memoryhub.api.memories import ShownMemory, show_memories
from tenants.errors import Invalid
from tenants.models import Scope

_TEXT = {"type": "string"}


@extend_schema_field(
    {"type": "object", "additionalProperties": {"oneOf": [_TEXT, {"type": "array", "items": _TEXT}, {"type": "null"}]}}
)
class FieldValues(serializers.Field):
    def to_internal_value(self, data: Any) -> dict[str, list[str]]:
        if not isinstance(data, dict):
            raise serializers.ValidationError("Must be an object of names and values.")
        check_json(data, "fields")
        values = {name: [] if own is None else own if isinstance(own, list) else [own] for name, own in data.items()}
        if not all(isinstance(value, str) for own in values.values() for value in own):
            raise serializers.ValidationError("Each value must be text, a list of texts, or null.")
        return values


class Whose(Strict):
    user_id = CallerId()
    namespace = CallerId(allow_blank=True)


class ProfileQuery(Whose):
    limit = Whole(default=50, min_value=1, max_value=200, help_text="How many memories for each topic.")


class ProfileChange(Whose):
    def get_fields(self) -> dict[str, Any]:
        # A serializer has an attribute of this name already.
        return super().get_fields() | {"fields": FieldValues(help_text="Each field's values. A null empties it.")}


class ShownTopic(serializers.Serializer[Any]):
    topic = serializers.CharField()
    count = serializers.IntegerField()
    memories = ShownMemory(many=True)


class ShownProfileField(serializers.Serializer[Any]):
    value = serializers.CharField(allow_null=True, help_text="The newest of `values`.")
    values = serializers.ListField(child=serializers.CharField())
    memory_ids = serializers.ListField(child=serializers.UUIDField(), help_text="The memory behind each value.")


class ShownProfile(serializers.Serializer[Any]):
    user_id = serializers.CharField()
    topics = ShownTopic(many=True)

    def get_fields(self) -> dict[str, Any]:
        return super().get_fields() | {"fields": serializers.DictField(child=ShownProfileField())}


class Profile(ApiView):
    @operation(Scope.READ, query=ProfileQuery, reply=ShownProfile)
    def get(self, request: Request) -> Response:
        """What is currently known of a user: in the tenant's own fields, and by topic."""
        return self._show(self.query)

    @operation(Scope.WRITE, body=ProfileChange, reply=ShownProfile)
    def patch(self, request: Request) -> Response:
        """Correct fields of a user's profile. Those that are not named stay as they are. It needs read too."""
        self.caller.require(Scope.READ)
        correct_fields(self.caller, self._user(self.body), self.body["fields"], namespace=self.body.get("namespace"))
        return self._show(self.body)

    def _user(self, asked: Mapping[str, Any]) -> Ref:
        ref = self.caller.user(asked.get("user_id"))
        if ref is None:
            raise Invalid("user_id: this field is required.", "owner_required")
        return ref

    def _show(self, asked: Mapping[str, Any]) -> Response:
        user, namespace = find_subject(self._user(asked)), asked.get("namespace")
        topics = build_profile(self.caller, user, namespace=namespace, limit=asked.get("limit", 50))
        return Response(
            {
                "user_id": user.external_id if user else asked.get("user_id"),
                "fields": {
                    one.shape.name: _show_field(one) for one in read_fields(self.caller, user, namespace=namespace)
                },
                "topics": [
                    {"topic": one.name, "count": one.count, "memories": show_memories(one.memories)} for one in topics
                ],
            }
        )


def _show_field(field: ProfileField) -> dict[str, Any]:
    values = field.values
    return {"value": next(iter(values), None), "values": values, "memory_ids": [one.id for one in field.memories]}
