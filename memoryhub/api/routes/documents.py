"""Documents as sources: sending, listing and erasing them."""

from typing import Any
from uuid import UUID

from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from memories.knowledge.documents import access_scope_of, get_document, readable_documents
from memories.models import AccessScope
from memories.models.document import MAX_NAME, Document
from memories.models.imports import Import
from memories.privacy.documents import erase_document
from memories.store import subjects
from memories.store.access import readable_memories
from memories.transfer.importing import uploads
from memories.transfer.importing.request import ACCESS_SCOPES, ImportRequest
from memoryhub.api.base import ApiView, accepted, operation
from memoryhub.api.fields import CallerId, Choice, Strict, Text, Time
from memoryhub.api.memories import ShownMemory, show_memories
from memoryhub.api.paging import PageQuery, page_of, paged
from memoryhub.api.routes.imports import ImportStarted
from tenants.models import Scope


class DocumentUpload(Strict):
    file = serializers.FileField(help_text="PDF, DOCX, HTML, Markdown or text, or a ZIP of them.")
    name = Text(required=False, max_length=MAX_NAME, help_text="Default: the file's. A name in use is a new version.")
    user_id = CallerId()
    agent_id = CallerId()
    team_id = CallerId(help_text="Share it with this team. With no `user_id` the team owns it, which needs admin.")
    namespace = CallerId()
    access_scope = Choice(ACCESS_SCOPES, required=False)
    encoding = Text(required=False, max_length=32, help_text="Of HTML, Markdown and text. Default: detected.")


class DocumentQuery(PageQuery):
    user_id = CallerId()
    agent_id = CallerId()
    team_id = CallerId()
    namespace = CallerId()
    name = Text(required=False, max_length=MAX_NAME)


class ShownDocument(serializers.Serializer[Any]):
    document_id = serializers.UUIDField()
    name = serializers.CharField()
    format = serializers.CharField(help_text="`pdf`, `docx`, `html`, `markdown` or `text`.")
    version = serializers.IntegerField()
    pages = serializers.IntegerField(allow_null=True)
    passage_count = serializers.IntegerField(help_text="How many of its passages can be recalled now.")
    user_id = serializers.CharField(allow_null=True)
    agent_id = serializers.CharField(allow_null=True)
    team_id = serializers.CharField(allow_null=True)
    access_scope = serializers.ChoiceField(AccessScope.values)
    namespace = serializers.CharField(allow_null=True)
    created_at = Time()
    updated_at = Time()


def show_document(document: Document) -> dict[str, Any]:
    stored = ("name", "format", "version", "pages", "passage_count", "created_at", "updated_at")
    scope = access_scope_of(document)
    return {
        "document_id": document.id,
        **{name: getattr(document, name) for name in stored},
        "user_id": document.owner.user_id,
        "agent_id": document.agent.external_id if document.agent else None,
        "team_id": document.audience.external_id if scope == AccessScope.TEAM else None,
        "access_scope": scope,
        "namespace": document.namespace or None,
    }


class Documents(ApiView):
    parser_classes = [MultiPartParser]

    @operation(Scope.READ, query=DocumentQuery, reply=page_of(ShownDocument))
    def get(self, request: Request) -> Response:
        """List documents, newest first."""
        query = self.query
        whose = {
            "owner__": query.get("user_id") and self.caller.user(query["user_id"]),
            "agent__": query.get("agent_id") and self.caller.agent(query["agent_id"]),
            "audience__": query.get("team_id") and subjects.team(query["team_id"]),
        }
        documents = readable_documents(self.caller).filter(
            *(subjects.matching(ref, field) for field, ref in whose.items() if ref),
            **{name: query[name] for name in ("name", "namespace") if query.get(name)},
        )
        return Response(paged(documents, query, lambda page: list(map(show_document, page))))

    def prepare(self) -> Import:
        file, name = self.body.pop("file"), self.body.pop("name", None)
        asked = ImportRequest(file.name, documents_only=True, document_name=name, **self.body)
        return uploads.receive_upload(self.caller, file, asked)

    @operation(Scope.WRITE, body=DocumentUpload, reply=ImportStarted, status=202)
    def post(self, request: Request) -> Response:
        """Send a document, or a new version that replaces it. The job's result has its id in `document_ids`."""
        return accepted(uploads.start_import(self.caller.actor, self.prepared), import_id=self.prepared.id)


class OneDocument(ApiView):
    @operation(Scope.READ, reply=ShownDocument)
    def get(self, request: Request, document_id: UUID) -> Response:
        """One document."""
        return Response(show_document(get_document(self.caller, document_id)))

    @operation(Scope.ERASE, status=204)
    def delete(self, request: Request, document_id: UUID) -> Response:
        """Erase a document for good, with the passages of all its versions and what was derived from them."""
        erase_document(self.caller, document_id)
        return Response(status=204)


class Passages(ApiView):
    @operation(Scope.READ, query=PageQuery, reply=page_of(ShownMemory))
    def get(self, request: Request, document_id: UUID) -> Response:
        """A document's current passages, in the order in which they were stored."""
        passages = readable_memories(self.caller).current().filter(document=get_document(self.caller, document_id))
        return Response(paged(passages, self.query, show_memories, ["created_at", "id"]))
