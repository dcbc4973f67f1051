"""Who may read and change a document."""

from uuid import UUID

from django.db.models import Count, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from memories.models import AccessScope, Memory, Subject, TeamMember
from memories.models.document import Document
from memories.models.subject import EVERYONE
from memories.store.access import Caller
from tenants.lookup import first_or_404


def readable_documents(caller: Caller) -> QuerySet[Document]:
    """The caller's own and those shared with it, each with the `passage_count` of its current passages."""
    readable = caller.owned()
    if caller.bound:
        teams = TeamMember.objects.filter(user=caller.bound).values("team")
        readable |= Q(owner__erased_at=None) & (Q(audience=EVERYONE) | Q(audience__in=teams))
    counts = Memory.objects.current().filter(document=OuterRef("id")).values("document").annotate(count=Count("id"))
    documents = Document.objects.filter(readable).select_related("owner", "audience", "agent")
    return documents.annotate(passage_count=Coalesce(Subquery(counts.values("count")), 0))


def get_document(caller: Caller, document_id: UUID, *, owned: bool = False) -> Document:
    return first_or_404(
        readable_documents(caller).filter(caller.owned() if owned else Q(), id=document_id),
        "There is no such document.",
    )


def access_scope_of(document: Document) -> AccessScope:
    if document.audience_id == EVERYONE:
        return AccessScope.GLOBAL
    return AccessScope.TEAM if document.audience.kind == Subject.Kind.TEAM else AccessScope.PRIVATE
