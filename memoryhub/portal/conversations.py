"""The person's conversations, and deleting one with what was learned from it."""

from uuid import UUID

from django.db.models import OuterRef, Subquery
from django.db.models.functions import Left
from django.http import HttpRequest, HttpResponse

from memories.models import Memory, Message, Session
from memories.privacy import erase_session
from memories.privacy.policy import Retention
from memoryhub.paging import paginate
from memoryhub.portal.access import Visit, show, visitor_page
from memoryhub.portal.memories import PAGE
from tenants.lookup import first_or_404

SPOKEN = ("user", "assistant")


def _session(visit: Visit, session_id: UUID) -> Session:
    return first_or_404(Session.objects.filter(owner=visit.person, id=session_id), "There is no such session.")


@visitor_page
def conversation_list(request: HttpRequest, visit: Visit) -> HttpResponse:
    said = Message.objects.filter(session=OuterRef("id"), role__in=SPOKEN).exclude(text="").order_by("position")
    opening = Subquery(said.values(words=Left("text", 200))[:1])
    sessions = Session.objects.filter(owner=visit.person).annotate(opening=opening).only("updated_at")
    pages = paginate(request, sessions, "-updated_at", PAGE)
    return show(request, visit, "conversations", items=pages.rows, pages=pages, retention=Retention.current())


@visitor_page
def conversation_page(request: HttpRequest, visit: Visit, session_id: UUID) -> HttpResponse:
    session = _session(visit, session_id)
    said = session.messages.filter(role__in=SPOKEN).exclude(text="").defer("payload")
    pages = paginate(request, said, "position", 4 * PAGE)
    return show(request, visit, "conversation", session=session, items=pages.rows, pages=pages)


@visitor_page
def delete_conversation(request: HttpRequest, visit: Visit, session_id: UUID) -> HttpResponse:
    session = _session(visit, session_id)
    if request.method == "POST":
        erase_session(visit.actor, session)
        return visit.go_to("conversations", done="deleted")
    learned = Memory.objects.filter(owner=visit.person, sources__message__session=session).distinct()
    return show(request, visit, "delete_conversation", session=session, learned=learned.order_by("created_at")[:PAGE])
