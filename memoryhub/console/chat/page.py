"""The chat's page. What is said there is stored and learned from, as it would be from an agent."""

import uuid

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from memories.conversations.chat import Chat
from memories.conversations.context import ContextRequest, build_context
from memories.conversations.messages import NewMessage
from memories.conversations.sessions import get_session, visible_sessions
from memories.models import Session, Subject
from memories.models.subject import MAX_ID_LENGTH
from memories.providers.chat import get_chat_model
from memories.store.policy import screen
from memoryhub.console.access import FORM, ConsoleRequest, page, url_for
from memoryhub.console.chat.answering import Answering
from memoryhub.console.chat.transcript import RECALLED, rows_of
from memoryhub.console.forms import posted, refusals_on
from memoryhub.console.looks import record_listing
from memoryhub.console.refusals import explain_code
from tenants.errors import NotFound
from tenants.models import Role

SESSION_PREFIX = "playground-"


class Which(forms.Form):
    session = forms.UUIDField()


class TurnForm(forms.Form):
    text = forms.CharField(
        label=_("What the person says"),
        max_length=8000,
        widget=forms.TextInput({"autofocus": True, "autocomplete": "off"}),
    )


class FirstTurnForm(TurnForm):
    user_id = forms.CharField(label=_("User id"), max_length=MAX_ID_LENGTH, initial="playground")
    agent_id = forms.CharField(label=_("Agent id"), required=False, max_length=MAX_ID_LENGTH)


@page(Role.EDITOR, FORM)
def chat(request: ConsoleRequest) -> HttpResponse:
    session = _session(request)
    form = (TurnForm if session else FirstTurnForm)(posted(request))
    if form.is_valid():
        with refusals_on(form):
            return _take_turn(request, session, **form.cleaned_data)
    context: dict[str, object] = {"form": form, "session": session, "model": get_chat_model()}
    if session:
        record_listing(request, [session])
        failure = request.GET.get("failed")
        context |= {"rows": rows_of(request.caller, session), "failure": failure and explain_code(failure)}
    return render(request, "console/chat.html", context)


def _session(request: ConsoleRequest) -> Session | None:
    """Staff can't add to a conversation that a person had with an agent."""
    if "session" not in request.GET:
        return None
    which = Which(request.GET)
    own = visible_sessions(request.caller).filter(external_id__startswith=SESSION_PREFIX, owner__kind=Subject.Kind.USER)
    session = own.filter(id=which.cleaned_data["session"]).first() if which.is_valid() else None
    if session is None:
        raise NotFound("There is no such session.")
    return session


def _take_turn(
    request: ConsoleRequest, session: Session | None, text: str, user_id: str = "", agent_id: str | None = None
) -> HttpResponse:
    if session:
        user_id, agent_id = session.owner.external_id or "", session.agent.external_id if session.agent else None
    session_id = session.external_id if session else f"{SESSION_PREFIX}{uuid.uuid4().hex[:12]}"
    turn = Chat(request.caller, user_id, agent_id or None, session_id, session.owner_id if session else None)
    asked = ContextRequest(screen(text, "text").value, user_id, session_id, turn.agent_id, include_query=True)
    context = build_context(request.caller, asked)
    recalled = [str(one) for one in (*context.memory_ids, *context.message_ids)]
    turn.add([NewMessage({"role": "user", "content": text}, metadata={RECALLED: recalled})])
    stored = session or get_session(request.caller, user_id, session_id)
    address = url_for(request, "playground_chat", session=stored.id)
    model = get_chat_model()
    return Answering(address, model, turn, context.messages) if model else redirect(address)
