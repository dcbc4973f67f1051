"""Counts and summaries for a page of sessions or users, in a fixed number of queries."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import Count, Exists, F, Max, OuterRef, Q, QuerySet, Sum

from memories.conversations.summary.entries import as_sections, current_entries, message_ids_of
from memories.conversations.summary.storage import resting_on, stored_entries
from memories.models import Memory, Message, Session, Subject
from memories.store.access import Caller
from memories.text.token_count import count_tokens
from memories.visibility.rule import hidden_spans


@dataclass(frozen=True)
class SessionOverview:
    """`token_count` is what the session comes to now: its summary, and the messages that are not yet in it."""

    session: Session
    summary: dict[str, Any]
    message_count: int
    token_count: int
    total_tokens: int


@dataclass(frozen=True)
class UserOverview:
    user: Subject
    memory_count: int
    session_count: int
    last_active_at: datetime | None


def session_overviews(sessions: Sequence[Session], agent: Subject | None = None) -> list[SessionOverview]:
    """With `agent`, the summaries hold only what was said to that agent."""
    totals = (
        Message.objects.filter(session__in=sessions)
        .values("session")
        .annotate(
            count=Count("id"),
            total=Sum("token_count"),
            waiting=Sum("token_count", filter=Q(position__gt=F("session__summarised_through")), default=0),
        )
    )
    counts = {row["session"]: (row["count"], row["total"], row["waiting"]) for row in totals}
    stored = {session.id: stored_entries(session) for session in sessions}
    allowed = set(resting_on([one for own in stored.values() for one in own], Q(agent=agent) if agent else Q()))
    withheld = hidden_spans(message_ids_of(allowed))
    overviews = []
    for session in sessions:
        entries = current_entries([entry for entry in stored[session.id] if entry in allowed], withheld)
        count, total, waiting = counts.get(session.id, (0, 0, 0))
        tokens = waiting + sum(count_tokens(entry.text) for entry in entries)
        overviews.append(SessionOverview(session, as_sections(entries), count, tokens, total))
    return overviews


def visible_users(caller: Caller) -> QuerySet[Subject]:
    """A key bound to a user sees that user; one bound to an agent, the users whom that agent has dealt with."""
    users = Subject.objects.filter(kind=Subject.Kind.USER, erased_at=None)
    if caller.bound_agent:
        theirs = {"owner": OuterRef("id"), "agent": caller.bound_agent}
        return users.filter(Exists(Memory.objects.filter(**theirs)) | Exists(Session.objects.filter(**theirs)))
    return users.filter(id=caller.bound_user.id) if caller.bound_user else users


def user_overviews(caller: Caller, users: Sequence[Subject]) -> list[UserOverview]:
    memories = _tally(Memory.objects.current().filter(caller.owned(), owner__in=users))
    sessions = _tally(Session.objects.filter(caller.owned(), owner__in=users))
    overviews = []
    for user in users:
        (memory_count, written), (session_count, spoke) = (
            found.get(user.id, (0, None)) for found in (memories, sessions)
        )
        overviews.append(
            UserOverview(user, memory_count, session_count, max(filter(None, [written, spoke]), default=None))
        )
    return overviews


def _tally(rows: QuerySet[Any]) -> dict[UUID, tuple[int, datetime | None]]:
    grouped = rows.values("owner").annotate(count=Count("id"), latest=Max("updated_at"))
    return {row["owner"]: (row["count"], row["latest"]) for row in grouped}
