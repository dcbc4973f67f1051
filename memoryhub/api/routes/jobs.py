"""Following and retrying jobs."""

from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memories.store.access import Caller
from memoryhub.api.base import ANY_KEY, ApiView, JobStarted, accepted, operation
from memoryhub.api.fields import Choice, JsonObject, Strict, Text, Time
from memoryhub.api.paging import PageQuery, page_of, paged
from tenants.jobs import retry_job
from tenants.jobs.handlers import HANDLERS
from tenants.lookup import first_or_404
from tenants.models import Job, Scope
from tenants.scope import current_tenant


class ShownJob(serializers.Serializer[Any]):
    job_id = serializers.UUIDField(source="id")
    kind = serializers.CharField()
    status = serializers.ChoiceField(Job.Status.values)
    progress = serializers.FloatField(help_text="From 0 to 1.")
    result = JsonObject(allow_null=True)
    error = JsonObject(allow_null=True, help_text="`code` and `detail` of the last failure.")
    created_at = Time()
    finished_at = Time(allow_null=True)


def visible_jobs(caller: Caller) -> QuerySet[Job]:
    """The jobs that the key started, and those of the kinds that its scopes reach. A bound key sees only its own."""
    scopes = caller.scopes - {Scope.ADMIN} if caller.bound else caller.scopes
    reached = Q(kind__in=[kind for kind, handler in HANDLERS.items() if handler.scope in scopes])
    if caller.bound:
        reached &= Q(subject_id=caller.bound.id)
    started = Q(actor_kind=caller.actor.kind, actor_id=caller.actor.id)
    return Job.objects.filter(started | reached, tenant=current_tenant())


def get_job(caller: Caller, job_id: UUID) -> Job:
    return first_or_404(visible_jobs(caller).filter(id=job_id), "There is no such job.")


class JobQuery(PageQuery):
    status = Choice(Job.Status.values, required=False)
    kind = Text(required=False, max_length=64)


class Jobs(ApiView):
    @operation(Scope.READ, query=JobQuery, reply=page_of(ShownJob))
    def get(self, request: Request) -> Response:
        """List jobs, newest first."""
        return Response(paged(visible_jobs(self.caller), self.query, ShownJob, filters=["status", "kind"]))


class OneJob(ApiView):
    @operation(ANY_KEY, reply=ShownJob)
    def get(self, request: Request, job_id: UUID) -> Response:
        """A job's status, progress, and result or error. The key that started a job can always follow it."""
        return Response(ShownJob(get_job(self.caller, job_id)).data)


class Retry(ApiView):
    @operation(Scope.WRITE, body=Strict, reply=JobStarted, status=202)
    def post(self, request: Request, job_id: UUID) -> Response:
        """Run a failed job again, from where it stopped."""
        return accepted(retry_job(self.caller.actor, get_job(self.caller, job_id).id))
