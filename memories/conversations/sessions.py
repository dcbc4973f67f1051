"""Finding sessions on a caller's behalf. A session is named by its owner and the caller's own id for it, together."""

from uuid import UUID

from django.db.models import QuerySet

from audit.log import Log
from memories.models import Message, Session, Subject
from memories.providers.chat import get_chat_model
from memories.store import subjects
from memories.store.access import Caller, Party
from tenants.errors import Conflict, NotFound
from tenants.jobs.queue import Lane

# Large, and seldom needed by a write.
BULKY_FIELDS = ("state", "summary", "summary_lineage")


def visible_sessions(caller: Caller) -> QuerySet[Session]:
    return Session.objects.filter(caller.owned()).select_related("owner", "agent")


def visible_messages(caller: Caller) -> QuerySet[Message]:
    return Message.objects.filter(caller.owned())


def find_session(caller: Caller, user_id: str | None, session_id: str, agent_id: str | None = None) -> Session | None:
    owner = subjects.matching(caller.party(user_id, agent_id).owner, "owner__")
    session = Session.objects.filter(owner, owner__erased_at=None, external_id=session_id).first()
    return None if session and caller.bound_agent and session.agent_id != caller.bound_agent.id else session


def get_session(caller: Caller, user_id: str | None, session_id: str, agent_id: str | None = None) -> Session:
    session = find_session(caller, user_id, session_id, agent_id)
    if session is None:
        raise NotFound("There is no such session.")
    return session


def claim_session(caller: Caller, log: Log, party: Party, session_id: str) -> tuple[Session, Subject | None]:
    """Inside a transaction: lock the owner and give the session, made if need be, and the call's agent.

    The owner's lock stands for the session's too: every write to a session holds it.
    """
    claimed = subjects.claim_subjects([party.owner], [party.agent] if party.agent else [])
    owner = subjects.writable(claimed.get(party.owner))
    agent = claimed.get(party.agent) if party.agent else None
    session = Session.objects.filter(owner=owner, external_id=session_id).defer(*BULKY_FIELDS).first()
    if session is None:
        session = Session.objects.create(owner=owner, agent=agent, external_id=session_id)
        log.add("session.started", session.id, owner.id)
    elif caller.bound_agent and session.agent_id != caller.bound_agent.id:
        raise Conflict("session_id: this user has a session of that name with another agent.", "session_in_use")
    session.owner = owner
    return session, agent


def lock_session(session_id: UUID) -> Session | None:
    """Inside a transaction: lock the session's owner, and load it. None if it was erased or has changed hands."""
    sessions = Session.objects.filter(id=session_id)
    owners = subjects.lock_subjects(sessions.values_list("owner_id", flat=True))
    session = sessions.filter(owner__in=owners).first()
    if session:
        session.owner = owners[session.owner_id]
    return session


def serial_of(owner_id: UUID) -> str:
    """One user's jobs share this, and so run one at a time and in order."""
    return f"conversations:{owner_id}"


def model_lane() -> Lane:
    """The lane for a job that asks the chat model, if there is one."""
    return "remote" if get_chat_model() else "local"
