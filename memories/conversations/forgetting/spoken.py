"""Carrying out what a user asks in the conversation, with that user as the actor."""

from collections.abc import Collection, Sequence
from typing import Any
from uuid import UUID

from django.db.models import F, Q, QuerySet
from django.db.models.functions import Left

from audit.actor import Actor
from audit.log import audited
from memories.conversations.extraction import read_messages
from memories.conversations.forgetting import wording
from memories.conversations.forgetting.action import forget
from memories.conversations.forgetting.meant import spans_of, targets_of, turns_ahead
from memories.conversations.forgetting.requests import Request, may_ask, read_request
from memories.conversations.forgetting.targets import Reach, Targets
from memories.models import Message, Session, Subject
from memories.models.withdrawal import HiddenPassage, Withdrawal
from memories.store.access import Caller
from memories.store.subjects import lock_subjects
from memories.text.folding import fold
from memories.text.sentences import split_sentences
from memories.visibility import nearby, passages
from memories.visibility.meaning import Meaning

Kind = HiddenPassage.Kind
# The assistant's answer to a request tends to name what it has forgotten.
ANSWER_SENTENCES = 2
UNJUDGED_TURNS = 20


def suspects(session: Session, messages: Sequence[Message]) -> set[UUID]:
    """Of messages that are being stored, those that may ask, may be off the record, or answer such a one."""
    first, found = messages[0], set()
    earlier = Message.objects.filter(session=session, position__lt=first.position, role="user").order_by("-position")
    waiting = (
        first.role != "user"
        and first.position > 1
        and HiddenPassage.objects.filter(
            message__in=earlier.values("id")[:1], kind__in=(Kind.UNCHECKED, Kind.REQUEST)
        ).exists()
    )
    # Only its job can tell whether a request also covers the turns after it.
    unjudged = earlier.filter(hidden_passages__kind=Kind.UNCHECKED).values_list("text", flat=True)[:UNJUDGED_TURNS]
    ahead = session.turns_off_record > 0 or any(may_ask(text) and wording.AHEAD.search(fold(text)) for text in unjudged)
    for message in messages:
        if message.role == "user":
            waiting = ahead = ahead or may_ask(message.text)
        if waiting:
            found.add(message.id)
    return found


def requests_in(message_ids: Collection[UUID]) -> dict[UUID, Request]:
    """Those that have not been carried out."""
    messages = list(_users(message_ids).exclude(hidden_passages__kind=Kind.REQUEST))
    readings, answers = read_messages(messages), _answers(messages)
    read = {one.id: read_request(one.text, readings[one.id], answers.get(one.id, "")) for one in messages}
    return {message_id: request for message_id, request in read.items() if request}


def _answers(messages: Sequence[Message]) -> dict[UUID, str]:
    """The opening of the assistant's reply to each, where that has arrived."""
    asked = {(message.session_id, message.position + 1): message.id for message in messages}
    replies = Message.objects.filter(
        role="assistant", session__in={session for session, _ in asked}, position__in={place for _, place in asked}
    )
    return {
        asked[session_id, position]: " ".join(span.of(text) for span in split_sentences(text)[:ANSWER_SENTENCES])
        for session_id, position, text in replies.values_list("session", "position", Left("text", 1000))
        if (session_id, position) in asked
    }


def honour(sender: Caller, message_ids: Collection[UUID], requests: dict[UUID, Request]) -> None:
    """Outside any transaction, and before anything is learned from these messages. Harmless when repeated."""
    meaning, messages = Meaning(), list(_users(message_ids))
    covered = any(message.session.turns_off_record for message in messages)
    for message in messages if requests or covered else ():
        kind = message.owner.kind == Subject.Kind.USER
        actor = Actor("person", str(message.owner_id)) if kind else sender.actor
        reach = Reach(Caller(actor, bound=sender.bound_agent), message.owner, message)
        _cover(reach, message)
        if request := requests.get(message.id):
            _carry_out(reach, message, request, meaning)
    _hide_answers(sender.actor, message_ids)


def forgotten_by(message_ids: Collection[UUID]) -> list[dict[str, Any]]:
    """What the requests among these messages had forgotten, as ids."""
    asked = Withdrawal.objects.filter(request__in=message_ids).order_by("created_at")
    said = HiddenPassage.objects.filter(withdrawal__in=asked, kind=Kind.SAID).order_by(
        "message__created_at", "message__position"
    )
    memory_ids = asked.exclude(memory=None).values_list("memory", flat=True)
    return [
        *({"kind": "memory", "memory_id": str(memory_id)} for memory_id in memory_ids),
        *({"kind": "message", "message_id": str(one)} for one in dict.fromkeys(said.values_list("message", flat=True))),
    ]


def _users(message_ids: Collection[UUID]) -> QuerySet[Message]:
    messages = Message.objects.filter(id__in=message_ids, role="user", owner__erased_at=None).exclude(text="")
    bulky = ("payload", "session__state", "session__summary", "session__summary_lineage")
    return messages.select_related("owner", "session").defer(*bulky).order_by("received_at", "position")


def _carry_out(reach: Reach, message: Message, request: Request, meaning: Meaning) -> None:
    targets = targets_of(reach, message, request, meaning)
    with audited(reach.caller.actor) as log:
        lock_subjects([message.owner_id])
        if message.hidden_passages.filter(kind=Kind.REQUEST).exists():
            return
        forget(reach, targets)
        passages.hide(log, [passages.passage_of(message, one, Kind.REQUEST, None) for one in spans_of(request.asking)])
        if ahead := turns_ahead(request):
            session = Session.objects.filter(id=message.session_id)
            session.update(turns_off_record=ahead, off_record_after=message.position)


def _cover(reach: Reach, message: Message) -> None:
    """A turn that an earlier one has put off the record."""
    covering = Session.objects.filter(
        id=message.session_id, turns_off_record__gt=0, off_record_after__lt=message.position
    )
    with audited(reach.caller.actor):
        lock_subjects([message.owner_id])
        if wording.RESUMES.search(fold(message.text[:1000])):
            covering.update(turns_off_record=0)
        elif covering.update(turns_off_record=F("turns_off_record") - 1, off_record_after=message.position):
            targets = Targets()
            targets.add(message)
            forget(reach, targets)


def _hide_answers(actor: Actor, message_ids: Collection[UUID]) -> None:
    asked = HiddenPassage.objects.filter(kind=Kind.REQUEST).values("message")
    replies = nearby.with_prompts(Message.objects.filter(id__in=message_ids, role="assistant"))
    replies = replies.filter(Q(prompt_id__in=asked))
    if owner_ids := set(replies.values_list("owner", flat=True)):
        with audited(actor) as log:
            lock_subjects(owner_ids)
            opening = [
                (reply, span) for reply in replies for span in split_sentences(reply.text[:2000])[:ANSWER_SENTENCES]
            ]
            passages.hide(log, [passages.passage_of(reply, span, Kind.REQUEST, None) for reply, span in opening])
