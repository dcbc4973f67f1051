"""When a session is compacted: past a threshold, on request, and at its end, whether asked for or idle."""

from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db.models import Count, Q, QuerySet, Sum
from django.utils import timezone

from audit.actor import WORKER, Actor
from audit.log import Log, audited
from memories.conversations.outages import wait_if_worthwhile
from memories.conversations.policy import ConversationPolicy
from memories.conversations.sessions import lock_session
from memories.conversations.summary.final import remember_summary
from memories.conversations.summary.storage import MODEL_ROUND_TOKENS, roll_forward, start_compaction
from memories.models import Session
from memories.providers.chat import ChatError, get_chat_model
from memories.store.subjects import writable
from tenants.errors import NotFound
from tenants.jobs import Continue, JobFailed
from tenants.models import Job

# Tokens. Below this, a round is one message.
SHORT_ROUND = 500


def compact_session(actor: Actor, session: Session, *, end: bool = False) -> Job:
    """Queue the summarising of every message so far. With `end`, the summary also becomes a memory."""
    with audited(actor) as log:
        locked = lock_session(session.id)
        if locked is None:
            raise NotFound("There is no such session.")
        writable(locked.owner)
        if end:
            _mark_ended(log, locked, "request")
        return start_compaction(actor, locked, locked.last_position)


def follow_ingest(session_id: UUID, first_position: int) -> None:
    """After messages were extracted: compact the session if it has passed a threshold."""
    session = _load(session_id)
    if session is None:
        return
    if session.summary_memory_id and first_position <= session.summarised_through:
        # A retried extraction made memories that the summary's memory repeats, and must be linked to.
        remember_summary(WORKER, session.id)
    if not _is_due(session, ConversationPolicy.current()):
        return
    through = session.last_position
    if get_chat_model() is None:
        # Rules are quick, so the summary is ready when the messages' own job ends.
        roll_forward(WORKER, session, through, None)
        session = _load(session_id)
    if session and through > session.summarised_through:
        start_compaction(WORKER, session, through)


def compact_slice(job: Job) -> dict[str, Any] | Continue:
    session, through = _load(job.args["session_id"]), job.args["through"]
    if session is None:
        return {"summarised_through": 0, "memory_id": None}
    causes = job.cursor.get("without_model", [])
    if session.summarised_through < through:
        return Continue(_compact_round(job, session, causes), session.summarised_through / through)
    memory_id = remember_summary(WORKER, session.id)
    return {"summarised_through": session.summarised_through, "memory_id": memory_id, "without_model": causes}


def _compact_round(job: Job, session: Session, causes: list[dict[str, str]]) -> dict[str, Any]:
    """Gives the next cursor. A round that the model can't take is made shorter, and at last is left to the rules."""
    model = None if job.cursor.get("by_rules") else get_chat_model(session.messages.all())
    room = job.cursor.get("room", MODEL_ROUND_TOKENS)
    try:
        roll_forward(WORKER, session, job.args["through"], model, room)
    except ChatError as error:
        assert model
        if error.of_prompt and room:
            return job.cursor | {"room": room // 4 if room > SHORT_ROUND else 0}
        if not error.of_prompt:
            wait_if_worthwhile(job, model, error)
        if model.irreplaceable:
            raise JobFailed(error.code, str(error), retry=False) from None
        return {"by_rules": True, "without_model": [*causes, {"code": error.code, "detail": str(error)}]}
    return job.cursor


def idle_sessions() -> QuerySet[Session]:
    minutes = ConversationPolicy.current().end_after_idle_minutes
    if not minutes:
        return Session.objects.none()
    since = timezone.now() - timedelta(minutes=minutes)
    return Session.objects.filter(ended_at=None, updated_at__lt=since, owner__paused=False, owner__erased_at=None)


def end_idle_sessions(actor: Actor, limit: int) -> int:
    """End up to `limit` sessions that nothing has been written to for the tenant's idle time, and count them."""
    due = list(idle_sessions().values_list("id", flat=True)[:limit])
    for session_id in due:
        with audited(actor) as log:
            session = lock_session(session_id)
            if session and idle_sessions().filter(id=session_id).exists():
                _mark_ended(log, session, "idle")
                if session.messages.filter(extract=True).exists():
                    start_compaction(actor, session, session.last_position)
    return len(due)


def _mark_ended(log: Log, session: Session, cause: str) -> None:
    if session.ended_at is None:
        session.ended_at, session.summary_memory_due = timezone.now(), True
        session.save(update_fields=["ended_at", "summary_memory_due"])
        log.add("session.ended", session.id, session.owner_id, cause=cause)


def _is_due(session: Session, policy: ConversationPolicy) -> bool:
    waiting = session.messages.filter(position__gt=session.summarised_through, extract=True).aggregate(
        tokens=Sum("token_count", default=0), turns=Count("id", filter=Q(role="user"))
    )
    return waiting["tokens"] >= policy.compact_after_tokens or waiting["turns"] >= policy.compact_after_turns


def _load(session_id: UUID | str) -> Session | None:
    return Session.objects.filter(id=session_id, owner__erased_at=None).defer("state").first()
