"""One turn of a chat that memoryhub relays to the model: the recall before it, and the storing after it."""

import logging
import time
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from django.db import InterfaceError, OperationalError
from django.db.models import Q
from django.utils import timezone

from audit.log import audited
from memories.conversations.context import Context, ContextRequest, build_context
from memories.conversations.context.turns import Turn
from memories.conversations.messages import MAX_MESSAGES, NewMessage, add_messages, source_key
from memories.conversations.resent import SESSION_PREFIX, History
from memories.models import Message
from memories.models.withdrawal import HiddenPassage
from memories.store import subjects
from memories.store.access import Caller
from memories.store.filters import MemoryFilter
from memories.text.message_shapes import Item, role_of, spoken_text
from tenants.errors import Refusal, Unavailable

logger = logging.getLogger(__name__)

# The client's latest messages, which are not recalled to it again.
KNOWN_TURNS = 100
FORGETTING_WAIT_SECONDS = 3
# A message that is still unjudged after so long has lost its job, and must not cost its user every later context.
FORGETTING_OVERDUE = timedelta(minutes=10)


@dataclass
class Chat:
    """Whose turn it is. `owner_id` is who held `user_id` when it began, so that it can't outlive their erasure."""

    caller: Caller
    user_id: str
    agent_id: str | None = None
    session_id: str | None = None
    owner_id: uuid.UUID | None = None
    namespace: str | None = None

    @property
    def labels(self) -> Q:
        """The condition for messages that were said to this agent, and in this namespace."""
        agent = self.caller.agent(self.agent_id)
        return Q(namespace=self.namespace or "") & (subjects.matching(agent, "agent__") if agent else Q())

    def find_owner(self) -> None:
        owner = subjects.find_subject(self.caller.party(self.user_id, self.agent_id).owner)
        self.owner_id = owner.id if owner else None

    def lock_owner(self) -> None:
        """Inside a transaction. Refuses if the user is paused or was erased."""
        party = self.caller.party(self.user_id, self.agent_id)
        ref = self.owner_id or party.owner
        claimed = subjects.claim_subjects([ref], [party.agent] if party.agent else [])
        self.owner_id = subjects.writable(claimed.get(ref)).id

    def add(self, messages: Sequence[NewMessage]) -> None:
        assert self.session_id
        with audited(self.caller.actor):
            self.lock_owner()
            for first in range(0, len(messages), MAX_MESSAGES):
                batch = messages[first : first + MAX_MESSAGES]
                add_messages(
                    self.caller,
                    user_id=self.user_id,
                    agent_id=self.agent_id,
                    session_id=self.session_id,
                    namespace=self.namespace or "",
                    messages=batch,
                )


def recall_for(chat: Chat, history: History, max_tokens: int) -> Context | None:
    """What to tell the model besides the history. None if that could not be had, and the chat goes on without it."""
    try:
        chat.find_owner()
        _wait_for_forgetting(chat)
        session_id = chat.session_id
        if session_id is None and chat.owner_id and history.start:
            session_id = history.find_session(chat.caller, chat.owner_id, chat.labels)
        turns = [Turn(uuid.uuid4(), role_of(item), spoken_text(item)) for item in history.items[-KNOWN_TURNS:]]
        query = next((spoken_text(item) for item in reversed(history.items) if role_of(item) == "user"), "")
        request = ContextRequest(query, chat.user_id, session_id, chat.agent_id, max_tokens, held_turns=turns)
        filters = None if chat.namespace is None else MemoryFilter(namespace=chat.namespace)
        return build_context(chat.caller, replace(request, filters=filters))
    except (OperationalError, InterfaceError, Refusal) as error:
        logger.warning("A chat went on without its context: %s", getattr(error, "code", type(error).__name__))
    except Exception:
        logger.exception("A chat went on without its context")
    return None


def _wait_for_forgetting(chat: Chat) -> None:
    """A job carries out a request to forget. The client knows of no job, and may send its next turn at once."""
    unjudged = HiddenPassage.objects.filter(
        owner=chat.owner_id,
        kind=HiddenPassage.Kind.UNCHECKED,
        withdrawal=None,
        released=False,
        created_at__gt=timezone.now() - FORGETTING_OVERDUE,
    )
    deadline = time.monotonic() + FORGETTING_WAIT_SECONDS
    while chat.owner_id and unjudged.exists():
        if time.monotonic() > deadline:
            raise Unavailable("A request to forget has not been carried out yet.", "forgetting")
        time.sleep(0.05)


def with_context(messages: Sequence[Item], context: Context | None) -> list[Item]:
    """The block ends the opening system message, since many models' templates allow no second one."""
    if not (context and context.messages):
        return list(messages)
    block, first = context.messages[0], messages[0]
    content = first.get("content") if role_of(first) == "system" else None
    if isinstance(content, str):
        return [{**first, "content": f"{content}\n\n{block['content']}"}, *messages[1:]]
    if isinstance(content, list):
        return [{**first, "content": [*content, {"type": "text", "text": block["content"]}]}, *messages[1:]]
    return [block, *messages]


def store_turn(chat: Chat, history: History, reply: Mapping[str, Any] | None) -> None:
    """Store the new messages and the reply, once. The answer has been given, so a refusal can only be audited."""
    if not (new := history.new_messages(reply)):
        return
    began_with, chat = chat.owner_id, replace(chat)  # a user that this makes is gone again if it is rolled back
    try:
        with audited(chat.caller.actor):
            chat.lock_owner()
            assert chat.owner_id
            if chat.session_id is None:
                found = history.find_session(chat.caller, chat.owner_id, chat.labels)
                chat.session_id = found or f"{SESSION_PREFIX}{uuid.uuid4().hex}"
            elif _says_it_again(chat, history, new):
                new = [replace(message, source_id="") for message in new]
            chat.add(new)
    except Refusal as refusal:
        with audited(chat.caller.actor) as log:
            log.add("chat.not_stored", subject_id=began_with, reason=refusal.code)


def _says_it_again(chat: Chat, history: History, new: Sequence[NewMessage]) -> bool:
    """A client that names its session and sends none of its turns: the same words as earlier, and not as a retry."""
    stored = Message.objects.filter(session__owner=chat.owner_id, session__external_id=chat.session_id)
    said_before = stored.filter(source_key=source_key(new[0].source_id)).exists()
    return said_before and not (
        history.continued_session(stored, chat.labels) or history.retried_session(stored, chat.labels)
    )
