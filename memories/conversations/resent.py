"""Reads a chat whose client keeps the history and sends all of it each time.

Only what follows the assistant's last answer is new. The rest is never stored from a request, whether or not it is
stored now, so a history can't bring back what was forgotten, erased or said during a pause.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from datetime import timedelta
from functools import cached_property
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from memories.conversations.messages import NewMessage, source_key
from memories.conversations.sessions import visible_sessions
from memories.models import Message
from memories.store.access import Caller
from memories.text.message_shapes import Item, content_text, role_of, spoken_text, tool_calls

SESSION_PREFIX = "chat-"
# A chat is looked for among so many of the user's latest. An older one goes on in a new session.
RECENT_SESSIONS = 20
# For so long, the same opening words are a retry, unless the user has said something else since.
RETRY_WITHIN = timedelta(hours=1)


class History:
    """`items` are the messages without the system's. `start` is where the new ones begin."""

    def __init__(self, messages: Sequence[Item], user_id: str) -> None:
        self.user_id = user_id
        self.items = [item for item in messages if role_of(item) != "system"]
        while self.items and role_of(self.items[-1]) == "assistant":  # the start of an answer, for the model to go on
            self.items.pop()
        answers = [number for number, item in enumerate(self.items) if role_of(item) == "assistant"]
        self.start = answers[-1] + 1 if answers else 0

    def new_messages(self, reply: Mapping[str, Any] | None) -> list[NewMessage]:
        """Each has an id that a retry gives it again."""
        new = [
            NewMessage(item, source_id=self._id(number))
            for number, item in enumerate(self.items)
            if number >= self.start
        ]
        if reply and new:
            new.append(NewMessage(reply, source_id=self._keyed(_chained(self._digests[-1], reply))))
        return new

    def find_session(self, caller: Caller, owner_id: UUID, labels: Q) -> str | None:
        """The id of the session that this chat has been stored in. A history may be handed from agent to agent."""
        sessions = visible_sessions(caller).filter(owner=owner_id, external_id__startswith=SESSION_PREFIX)
        stored = Message.objects.filter(session__in=sessions.order_by("-updated_at").values("id")[:RECENT_SESSIONS])
        return self.continued_session(stored, labels) or self.retried_session(stored, labels)

    def continued_session(self, stored: QuerySet[Message], labels: Q) -> str | None:
        """The session that holds the earlier turns. An app's own greeting or example turns are in none."""
        if not self.start:
            return None
        # The last answer and the turn before it, or a tool's result if this is its retry.
        marks = [number for number in range(self.start) if role_of(self.items[number]) != "assistant"][-1:]
        marks += [self.start] if role_of(self.items[self.start]) != "user" else []
        known = Q(source_key__in=[source_key(self._id(number)) for number in (*marks, self.start - 1)])
        # A client that trims or rewrites its history still repeats the last answer.
        answer = spoken_text(self.items[self.start - 1])
        found = stored.filter(known | Q(labels, role="assistant", text=answer) if answer else known).alias(known=known)
        return found.order_by("-known", "-received_at").values_list("session__external_id", flat=True).first()

    def retried_session(self, stored: QuerySet[Message], labels: Q) -> str | None:
        """For a chat that continues no stored one: the session, if these are the last words that the user has said."""
        latest = stored.filter(labels, role="user", received_at__gt=timezone.now() - RETRY_WITHIN)
        last = latest.order_by("-received_at", "-position").values_list("source_key", "session__external_id").first()
        return last[1] if last and last[0] in {source_key(self._id(n)) for n in range(len(self.items))} else None

    def _id(self, number: int) -> str:
        return self._keyed(self._digests[number])

    def _keyed(self, digest: bytes) -> str:
        """A plain hash would let someone with the database test guesses at a message that was redacted."""
        return salted_hmac("memoryhub.chat", digest, algorithm="sha256").hexdigest()

    @cached_property
    def _digests(self) -> list[bytes]:
        """Each covers a message and all before it, so a second "yes" is not taken for the first."""
        digests = [self.user_id.encode()]
        for item in self.items:
            digests.append(_chained(digests[-1], item))
        return digests[1:]


def _chained(before: bytes, item: Item) -> bytes:
    """Clients move a message between text and parts, and add fields of their own, so only what it says counts."""
    content = item.get("content")
    parts = content if isinstance(content, list) else []
    attached = [part for part in parts if isinstance(part, dict) and part.get("type") != "text"]
    said = [role_of(item), content_text(item).strip(), attached, [call.id for call in tool_calls(item)]]
    return hashlib.sha256(before + json.dumps(said, sort_keys=True).encode()).digest()
