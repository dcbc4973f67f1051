"""What a request in a conversation points at: the rest of its message, a topic, an earlier turn, or those to come."""

import re
from collections.abc import Sequence

from memories.conversations.extraction.shortlist import ONE_STRETCH
from memories.conversations.forgetting import wording
from memories.conversations.forgetting.matching import LEAST, LEAST_IF_SURE, Wanted
from memories.conversations.forgetting.requests import Clause, Request, topics_in
from memories.conversations.forgetting.targets import Reach, Targets, everything, find_targets
from memories.models import Message
from memories.text.folding import fold
from memories.text.key_words import key_words
from memories.text.sentences import Span
from memories.visibility.meaning import Meaning

# "This chat is off the record" covers so many of the user's turns, unless they end it sooner.
TURNS_OFF_RECORD = 100
LOOK_BACK = 4
# The judge reads so many clauses on each side of a request, and no more characters before it than this.
AROUND, LEAD_IN, MAX_TOPICS = 3, 90, 6
# Clauses with so many key words say something, whatever the judge makes of them.
SUBSTANCE = 6


def turns_ahead(request: Request) -> int:
    """How many of the user's next turns it puts off the record."""
    ahead = request.says(wording.AHEAD)
    if _told_with(request) and not _says_only(request, wording.THROUGHOUT):
        return 0
    throughout = request.says(wording.THROUGHOUT) if ahead else _says_only(request, wording.THROUGHOUT)
    return TURNS_OFF_RECORD if request.off_record and throughout else int(ahead)


def _says_only(request: Request, scope: re.Pattern[str]) -> bool:
    """Whether it names this scope and no topic. "All my information about the divorce" is not everything."""
    asks = [clause.text for clause in request.asking if clause.asks or scope.search(clause.text)]
    alone = not any(clause.lasting and not clause.asks for clause in request.clauses)
    return alone and request.says(scope) and not wording.topics_of(scope.sub(" ", " ".join(asks)))


def targets_of(reach: Reach, message: Message, request: Request, meaning: Meaning) -> Targets:
    if not request.off_record and _says_only(request, wording.EVERYTHING):
        return everything(reach)
    if request.says(wording.FIRST_TURN) and (first := _turn(reach, message, "position")):
        return first
    told = _told_with(request)
    targets = Targets() if turns_ahead(request) else _earlier(reach, message, request, meaning, told=bool(told))
    if told or (request.off_record and not targets and not turns_ahead(request)):
        targets.add(message, spans_of(told or request.asking))
    return targets


def spans_of(clauses: Sequence[Clause]) -> list[Span]:
    """Neighbours become one."""
    spans: list[Span] = []
    for clause in clauses:
        joins = spans and spans[-1].end == clause.span.start
        spans.append(Span(spans.pop().start if joins else clause.span.start, clause.span.end))
    return spans


def _told_with(request: Request) -> list[Clause]:
    """What the same message says that the request is about."""
    inside = [clause for clause in request.asking if not clause.keeps]
    if not request.off_record:
        points_back = request.says(wording.POINTS_BACK) or not topics_in(one for one in inside if one.asks)
        last = [one for one in request.before if one.sentence == request.before[-1].sentence] if points_back else []
        regrets = any(wording.REGRETS.search(clause.text) for clause in last)
        return last if any(clause.lasting for clause in last) and not regrets else []
    later, earlier = [*inside, *request.after], [] if request.says(wording.AHEAD) else [*request.before, *inside]
    looks_back = request.says(wording.POINTS_BACK) and any(one.lasting for one in request.before)
    for told in (earlier, later) if looks_back and not any(":" in one.text for one in inside) else (later, earlier):
        introduced = key_words(" ".join(one.text for one in told).partition(":")[2])
        if introduced or any(one.lasting for one in told) or len(key_words(" ".join(topics_in(told)))) >= SUBSTANCE:
            return told
    return []


def _earlier(reach: Reach, message: Message, request: Request, meaning: Meaning, *, told: bool) -> Targets:
    """What the speaker said before. A request that has `told` its matter itself takes only what it surely names."""
    asks = [one for one in request.asking if one.asks]
    recalling = [one for one in request.clauses if _recalls(one, request)]
    if request.says(wording.LAST_TIME) and not (told or topics_in([*asks, *recalling])):
        return _last_sitting(reach, message)
    points = not (told or topics_in(recalling)) and (request.says(wording.POINTS_BACK) or not topics_in(asks))
    last_turn = _turn(reach, message, "-position") if points else Targets()
    wanted = wanted_by(message.text, request, told=told, points=bool(last_turn))
    if last_turn and not wanted.topics:
        return last_turn
    targets = find_targets(reach, wanted, meaning)
    if targets and (named := [one for one in recalling if one not in request.asking]):
        targets.add(message, spans_of(named))
    return targets or last_turn


def wanted_by(text: str, request: Request, *, told: bool, points: bool) -> Wanted:
    """The sentences around a request may say what it means, or why."""
    asks = [one for one in request.asking if one.asks]
    read = (
        asks if told and request.off_record else [*request.before[-AROUND:], *request.asking, *request.after[:AROUND]]
    )
    topics = topics_in(asks) + topics_in(one for one in read if not (one.asks or one.keeps))
    spared = [topic for clause in request.clauses if clause.keeps for topic in topics_in([clause])]
    said = text[max(read[0].span.start, asks[0].span.start - LEAD_IN) : read[-1].span.end]
    return Wanted(said, topics[:MAX_TOPICS], spared, request.answer, LEAST_IF_SURE if told or points else LEAST)


def _recalls(clause: Clause, request: Request) -> bool:
    """Whether it says what "it" is, as in "Why do you still know about my debts? Delete it"."""
    if clause.keeps or clause in request.after or any(wording.JUST_NOW.search(one.text) for one in request.clauses):
        return False
    return bool(wording.RECALLS.search(clause.text)) or request.says(wording.OF_THAT)


def _last_sitting(reach: Reach, message: Message) -> Targets:
    """All that the speaker said when they last talked before this conversation."""
    targets, own = Targets(), reach.messages().filter(role="user")
    before = own.exclude(session=message.session_id, created_at__gt=message.created_at - ONE_STRETCH)
    if last := before.order_by("-created_at").first():
        for turn in before.filter(session=last.session_id, created_at__gt=last.created_at - ONE_STRETCH).only("text"):
            targets.add(turn)
    return targets


def _turn(reach: Reach, message: Message, order: str) -> Targets:
    """The speaker's last turn that said anything, or their first."""
    targets, own = Targets(), reach.messages().filter(session=message.session_id, role="user")
    if turn := next((turn for turn in own.order_by(order).only("text")[:LOOK_BACK] if key_words(turn.text)), None):
        subjects = [cue.start() for cue in wording.NEW_SUBJECT.finditer(fold(turn.text))] if order[0] == "-" else []
        start = next((at for at in reversed(subjects) if _tells_something(turn, at)), 0)
        targets.add(turn, [(start, len(turn.text))])
    return targets


def _tells_something(turn: Message, start: int) -> bool:
    return turn.uses.filter(end__gt=start, start__gte=start - 1).exists()
