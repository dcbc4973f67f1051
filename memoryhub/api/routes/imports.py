"""Uploading a file to import, and reading the report."""

from typing import Any
from uuid import UUID

from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from memories.models.imports import Import
from memories.transfer.importing import uploads
from memories.transfer.importing.report import counts_of, show_failure
from memories.transfer.importing.request import ACCESS_SCOPES, DATE_ORDERS, ImportRequest
from memoryhub.api.base import ANY_KEY, ApiView, JobStarted, accepted, operation
from memoryhub.api.fields import CallerId, Choice, Flag, JsonObject, Strict, Text
from memoryhub.api.paging import PageQuery, page_of, paged
from tenants.models import Scope


class Upload(Strict):
    file = serializers.FileField()
    user_id = CallerId(help_text="Whose the rows are that name no user.")
    agent_id = CallerId()
    team_id = CallerId(help_text="Share the documents and memories with this team.")
    namespace = CallerId()
    access_scope = Choice(ACCESS_SCOPES, required=False)
    dry_run = Flag(default=False, help_text="Report what would happen, and store nothing.")
    extract = Flag(default=True, help_text="Whether to learn memories from the messages.")
    date_order = Choice(DATE_ORDERS, required=False, help_text="How to read 01/02/2024.")
    time_zone = Text(required=False, max_length=64, help_text="For times with no offset. Default: the tenant's.")
    encoding = Text(required=False, max_length=32, help_text="Default: detected.")


class ImportStarted(JobStarted):
    import_id = serializers.UUIDField()


class ShownImport(serializers.Serializer[Any]):
    import_id = serializers.UUIDField()
    job_id = serializers.UUIDField(allow_null=True)
    dry_run = serializers.BooleanField()
    formats = serializers.ListField(child=serializers.CharField())
    imported = serializers.IntegerField()
    skipped = serializers.IntegerField()
    failed = serializers.IntegerField()
    imported_by_kind = JsonObject()
    skipped_by_reason = JsonObject()
    masked = serializers.ListField(child=serializers.CharField())
    document_ids = serializers.ListField(child=serializers.UUIDField(), help_text="Of the first 100 documents.")
    superseded = serializers.IntegerField(help_text="The passages of earlier versions that no longer hold.")


class ShownFailure(serializers.Serializer[Any]):
    file = serializers.CharField(allow_null=True, help_text="The file within an archive.")
    place = serializers.CharField()
    reason = serializers.CharField()


def show_import(upload: Import) -> dict[str, Any]:
    return counts_of(upload) | {"job_id": upload.job_id}


class Imports(ApiView):
    parser_classes = [MultiPartParser]

    def prepare(self) -> Import:
        file = self.body.pop("file")
        return uploads.receive_upload(self.caller, file, ImportRequest(file.name, **self.body))

    @operation(Scope.WRITE, body=Upload, reply=ImportStarted, status=202)
    def post(self, request: Request) -> Response:
        """Import a file, whose format is detected. The job's result is the report."""
        return accepted(uploads.start_import(self.caller.actor, self.prepared), import_id=self.prepared.id)


class OneImport(ApiView):
    @operation(ANY_KEY, reply=ShownImport)
    def get(self, request: Request, import_id: UUID) -> Response:
        """An import's counts so far. For the key that sent it, and for admin keys."""
        return Response(show_import(uploads.get_import(self.caller, import_id)))


class Failures(ApiView):
    @operation(ANY_KEY, query=PageQuery, reply=page_of(ShownFailure))
    def get(self, request: Request, import_id: UUID) -> Response:
        """Every row that failed and why, in the file's order."""
        failures = uploads.get_import(self.caller, import_id).failures.all()
        return Response(paged(failures, self.query, lambda page: [show_failure(one) for one in page], ["id"]))


class Cancel(ApiView):
    @operation(Scope.WRITE, body=Strict, reply=ShownImport)
    def post(self, request: Request, import_id: UUID) -> Response:
        """Stop an import and remove its upload. What it has stored stays."""
        return Response(show_import(uploads.cancel_import(self.caller, import_id)))
