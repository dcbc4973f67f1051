"""Reading and verifying the tenant's audit chain."""

from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from audit.chain import record_of
from audit.models import Event
from memories.store.versions import verify_audit
from memoryhub.api.base import ApiView, operation
from memoryhub.api.fields import Choice, Id, JsonObject, Text, Time
from memoryhub.api.paging import PageQuery, page_of, paged
from tenants.models import Scope

LOOKUPS = {
    "memory_id": "object_id",
    "object_id": "object_id",
    "action": "action",
    "actor_id": "actor_id",
    "created_after": "at__gt",
    "created_before": "at__lt",
}


class AuditQuery(PageQuery):
    memory_id = Id(required=False)
    object_id = Text(required=False, max_length=64)
    action = Text(required=False, max_length=64)
    actor_id = Text(required=False, max_length=64)
    created_after = Time(required=False)
    created_before = Time(required=False)
    order = Choice(["oldest", "newest"], default="oldest")


class ShownEvent(serializers.Serializer[Any]):
    seq = serializers.IntegerField()
    at = Time()
    action = serializers.CharField()
    actor_kind = serializers.CharField()
    actor_id = serializers.CharField(allow_blank=True)
    object_type = serializers.CharField()
    object_id = serializers.CharField(allow_blank=True)
    subject_id = serializers.UUIDField(allow_null=True)
    details = JsonObject()
    previous_hash = serializers.CharField()
    hash = serializers.CharField()


class Events(ApiView):
    @operation(Scope.ADMIN, query=AuditQuery, reply=page_of(ShownEvent))
    def get(self, request: Request) -> Response:
        """The tenant's audit events. They hold ids, enums, counts and times, and nobody's text."""
        events = Event.objects.all()
        for name in LOOKUPS.keys() & self.query.keys():
            events = events.filter(**{LOOKUPS[name]: self.query[name]})
        order = ["seq" if self.query["order"] == "oldest" else "-seq"]
        return Response(paged(events, self.query, lambda page: [record_of(event) for event in page], order))


class ShownVerdict(serializers.Serializer[Any]):
    valid = serializers.BooleanField()
    events = serializers.IntegerField(help_text="How many events hold.")
    problem = serializers.CharField(allow_null=True)
    broken_at = serializers.IntegerField(allow_null=True)


class Verify(ApiView):
    @operation(Scope.ADMIN, reply=ShownVerdict)
    def get(self, request: Request) -> Response:
        """Check every link of the chain, and every stored version against it."""
        return Response(ShownVerdict(verify_audit()).data)
