"""Carrying out what a user asks in the conversation, with that user as the actor."""

from collections.abc import Collection, Sequence
from typing import Any
from uuid import UUID

from django.db.models import F, QuerySet

from audit.actor import Actor
from audit.log import audited
from memories.conversations.forgetting import wording
from memories.conversations.forgetting.action import Reach, Targets, everything, find_targets, forget
from memories.conversations.forgetting.requests import Clause, Request, read_request
from memories.models import Message, Session, Subject
from memories.models.withdrawal import HiddenPassage, Withdrawal
from memories.store.access import Caller
from memories.store.subjects import lock_subjects
from memories.text.folding import fold
from memories.text.key_words import key_words
from memories.text.sentences import Span, split_sentences
from memories.visibility import nearby, passages
from memories.visibility.meaning import Meaning

Kind = HiddenPassage.Kind
# "This chat is off the record" covers so many of the user's turns, unless they end it sooner.
TURNS_OFF_RECORD = 100
LOOK_BACK = 4
# The assistant's answer to a request tends to name what it has forgotten.
ANSWER_SENTENCES = 2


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
    ahead = session.turns_off_record > 0
    for message in messages:
        if message.role == "user":
            asks = bool(wording.MAY_ASK.search(plain := fold(message.text[:20_000])))
            waiting, ahead = asks or ahead, ahead or (asks and bool(wording.AHEAD.search(plain)))
        if waiting:
            found.add(message.id)
    return found


def requests_in(message_ids: Collection[UUID]) -> dict[UUID, Request]:
    """Those that have not been carried out."""
    messages = _users(message_ids).exclude(hidden_passages__kind=Kind.REQUEST)
    return {message.id: request for message in messages if (request := read_request(message.text))}


def honour(sender: Caller, message_ids: Collection[UUID], requests: dict[UUID, Request]) -> None:
    """Outside any transaction, and before anything is learned from these messages. Harmless when repeated."""
    meaning, messages = Meaning(), list(_users(message_ids))
    covered = any(message.session.turns_off_record for message in messages)
    for message in messages if requests or covered else ():
        kind = message.owner.kind == Subject.Kind.USER
        actor = Actor("person", str(message.owner_id)) if kind else sender.actor
        reach = Reach(Caller(actor, bound=sender.bound_agent), message.owner, message)
        if request := requests.get(message.id):
            _carry_out(reach, message, request, meaning)
        else:
            _cover(reach, message)
    _hide_answers(sender.actor, message_ids)


def forgotten_by(message_ids: Collection[UUID | str]) -> list[dict[str, Any]]:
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
    targets, ahead = _targets(reach, message, request, meaning)
    with audited(reach.caller.actor) as log:
        lock_subjects([message.owner_id])
        if message.hidden_passages.filter(kind=Kind.REQUEST).exists():
            return
        targets.texts[message.id] = message.text
        forget(reach, targets)
        passages.hide(log, [passages.passage_of(message, span, Kind.REQUEST, None) for span in _spans(request.asking)])
        if ahead:
            Session.objects.filter(id=message.session_id).update(
                turns_off_record=ahead, off_record_after=message.position
            )


def _targets(reach: Reach, message: Message, request: Request, meaning: Meaning) -> tuple[Targets, int]:
    """What is meant, and how many of the user's next turns are meant too."""
    if not request.off_record and request.says(wording.EVERYTHING):
        return everything(reach), 0
    ahead, targets = request.says(wording.AHEAD), Targets()
    inside = [clause for clause in request.asking if not clause.asks and clause not in request.keeping]
    if request.off_record:
        told = (
            [*inside, *request.after]
            if ahead or any(one.lasting for one in inside)
            else [*request.before, *inside, *request.after]
        )
        if (
            any(clause.lasting or clause.text.endswith("?") for clause in told)
            or len(key_words(" ".join(one.text for one in told))) > 5
        ):
            targets.add(message, _spans(told))
            return targets, 0
        if ahead or request.says(wording.THROUGHOUT):
            return targets, TURNS_OFF_RECORD if request.says(wording.THROUGHOUT) else 1
    topics, points_back = request.topics(request.asking), request.says(wording.POINTS_BACK)
    if request.says(wording.FIRST_TURN):
        return _turn(reach, message, "position"), 0
    beside = request.before if points_back or not topics else []
    spared = [topic for clause in request.keeping for topic in wording.topics_of(clause.text)]
    if topics := topics or request.topics(beside):
        named = request.topics([*beside, *request.asking]) if beside else topics
        targets = find_targets(
            reach, named, meaning, spared, sure=points_back and not any(one.lasting for one in beside)
        )
    if said_here := [clause for clause in [*beside, *inside] if clause.lasting]:
        targets.add(message, _spans(said_here))
    return (
        targets
        if targets or (topics and not points_back and not request.off_record)
        else _turn(reach, message, "-position")
    ), 0


def _turn(reach: Reach, message: Message, order: str) -> Targets:
    """The speaker's last turn that said anything, or their first. If it was a request itself, it is done with."""
    targets, own = Targets(), reach.messages().filter(session=message.session_id, role="user")
    turns = own.order_by(order).only("text")[:LOOK_BACK]
    if turn := next((turn for turn in turns if key_words(turn.text)), None):
        targets.add(turn)
    return targets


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
    replies = nearby.with_prompts(Message.objects.filter(id__in=message_ids, role="assistant")).filter(
        prompt_id__in=asked
    )
    if owner_ids := set(replies.values_list("owner", flat=True)):
        with audited(actor) as log:
            lock_subjects(owner_ids)
            opening = [
                (reply, span) for reply in replies for span in split_sentences(reply.text[:2000])[:ANSWER_SENTENCES]
            ]
            passages.hide(log, [passages.passage_of(reply, span, Kind.REQUEST, None) for reply, span in opening])


def _spans(clauses: Sequence[Clause]) -> list[Span]:
    """Neighbours in one sentence become one."""
    spans: list[Span] = []
    for number, clause in enumerate(clauses):
        joins = number and clauses[number - 1].sentence == clause.sentence and clause.span.start - spans[-1].end <= 6
        spans.append(Span(spans.pop().start if joins else clause.span.start, clause.span.end))
    return spans
