"""Running upkeep, previewing a policy, and listing and undoing what upkeep did."""

from typing import Any
from uuid import UUID

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memories.models.upkeep import Step
from memories.store import subjects
from memories.upkeep.jobs import start_upkeep
from memories.upkeep.preview import FATES, preview, proposed_policy
from memories.upkeep.undo import all_steps, undo_step
from memoryhub.api.base import ApiView, JobStarted, accepted, operation
from memoryhub.api.fields import CallerId, Choice, JsonObject, Strict, Time, Whole
from memoryhub.api.paging import PageQuery, page_of, paged
from tenants.models import Scope


class Archive(ApiView):
    @operation(Scope.ADMIN, body=Strict, reply=JobStarted, status=202)
    def post(self, request: Request) -> Response:
        """Run the tenant's upkeep now: expiry, archiving and consolidation. The job's result counts what it did."""
        return accepted(start_upkeep(self.caller.actor))


class Proposal(Strict):
    policy = JsonObject(default=dict, help_text="Changes to the `upkeep` section of the settings. Nothing is saved.")
    days = Whole(default=0, min_value=0, max_value=36_500, help_text="Look this many days ahead.")


class PreviewExample(serializers.Serializer[Any]):
    memory_id = serializers.UUIDField(source="memory.id")
    content = serializers.CharField(source="memory.content")
    fate = serializers.CharField()
    strength = serializers.FloatField()


class ShownPreview(serializers.Serializer[Any]):
    examined = serializers.IntegerField()
    complete = serializers.BooleanField()
    counts = serializers.DictField(child=serializers.IntegerField())
    examples = PreviewExample(many=True)


class PolicyPreview(ApiView):
    @operation(Scope.ADMIN, body=Proposal, reply=ShownPreview, safe=True)
    def post(self, request: Request) -> Response:
        """What the policy, with these changes, would expire, archive or distil."""
        found = preview(proposed_policy(self.body["policy"]), self.body["days"])
        return Response({**ShownPreview(found).data, "counts": {fate: found.counts[fate] for fate in FATES}})


class StepsQuery(PageQuery):
    user_id = CallerId(allow_null=False)
    kind = Choice(Step.Kind.values, required=False)


class ShownStep(serializers.Serializer[Any]):
    step_id = serializers.UUIDField(source="id")
    kind = serializers.CharField()
    user_id = serializers.CharField(source="owner.user_id", allow_null=True)
    memory_ids = serializers.SerializerMethodField(help_text="What it put away or, for a reflection, cited.")
    result_id = serializers.UUIDField(allow_null=True, help_text="The memory that it kept or wrote.")
    created_at = Time()
    undone_at = Time(allow_null=True)

    def get_memory_ids(self, step: Step) -> list[UUID]:
        return [row.memory_id for row in step.memories.all()]


class Steps(ApiView):
    @operation(Scope.ADMIN, query=StepsQuery, reply=page_of(ShownStep))
    def get(self, request: Request) -> Response:
        """What upkeep has done, newest first."""
        steps = all_steps().prefetch_related("memories")
        if "user_id" in self.query:
            steps = steps.filter(subjects.matching(subjects.user(self.query["user_id"]), "owner__"))
        return Response(paged(steps, self.query, ShownStep, filters=["kind"]))


class Undone(serializers.Serializer[Any]):
    restored_memory_ids = serializers.ListField(child=serializers.UUIDField())


class Undo(ApiView):
    @operation(Scope.ADMIN, body=Strict, reply=Undone)
    def post(self, request: Request, step_id: UUID) -> Response:
        """Bring back what a step put away, and withdraw what it wrote."""
        return Response({"restored_memory_ids": [memory.id for memory in undo_step(self.caller, step_id)]})
