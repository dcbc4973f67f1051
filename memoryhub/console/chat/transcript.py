"""A playground chat's messages, each with what was recalled for it and what came of it."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Prefetch

from memories.conversations.sessions import visible_messages
from memories.models import Memory, Message, Session
from memories.models.decisions import Decision
from memories.models.withdrawal import Withdrawal
from memories.store.access import Caller, owned_memories
from tenants.models.job import UNFINISHED
from tenants.scope import current_tenant

# In the metadata of a user's message: the ids of the memories and messages that its context held.
RECALLED = "recalled"
SHOWN_MESSAGES = 60


@dataclass(frozen=True)
class Row:
    """`forgotten` counts what the message asked to have forgotten. `learning` is set until its job has ended."""

    message: Message
    recalled: list[Memory | Message]
    forgotten: int
    learning: bool


def rows_of(caller: Caller, session: Session) -> list[Row]:
    decisions = Prefetch("decisions", Decision.objects.select_related("memory").order_by("start", "id"))
    messages = list(session.messages.order_by("-position").prefetch_related(decisions)[:SHOWN_MESSAGES])[::-1]
    ids = [one for message in messages for one in _recalled_ids(message)]
    found: dict[UUID, Memory | Message] = {**owned_memories(caller).in_bulk(ids)}
    found |= visible_messages(caller).defer("payload").in_bulk(ids)
    forgotten = Counter(Withdrawal.objects.filter(request__in=messages).values_list("request", flat=True))
    jobs = current_tenant().jobs.filter(UNFINISHED, kind="ingest", subject_id=session.owner_id)
    waiting = {one for args in jobs.values_list("args", flat=True) for one in args["message_ids"]}
    return [
        Row(one, [found[key] for key in _recalled_ids(one) if key in found], forgotten[one.id], str(one.id) in waiting)
        for one in messages
    ]


def _recalled_ids(message: Message) -> list[UUID]:
    """The metadata may have been redacted since, or written through the API."""
    ids, given = [], message.metadata.get(RECALLED)
    for text in given if isinstance(given, list) else ():
        with suppress(ValueError):
            ids.append(UUID(str(text)))
    return ids
