"""What a request in a conversation points at: the rest of its message, a topic, an earlier turn, or those to come."""

from collections.abc import Sequence
from dataclasses import replace

from memories.conversations.forgetting import wording
from memories.conversations.forgetting.matching import LEAST, LEAST_IF_SURE, Wanted
from memories.conversations.forgetting.picking import picked
from memories.conversations.forgetting.pointing import last_turns, turn_of
from memories.conversations.forgetting.requests import Clause, Request, topics_in
from memories.conversations.forgetting.sweeping import only_erases, swept
from memories.conversations.forgetting.targets import Reach, Targets, find_targets
from memories.conversations.forgetting.told import ELSEWHERE
from memories.models import Message
from memories.text.sentences import Span
from memories.visibility.meaning import Meaning

# "This chat is off the record" covers so many of the user's turns, unless they end it sooner.
TURNS_OFF_RECORD = 100
# The chances from which a request is taken to be about the whole chat, and about what comes next.
CHAT, AHEAD = 0.5, 0.8
MAX_TOPICS = 6


def turns_ahead(request: Request) -> int:
    """How many of the user's next turns it puts off the record. With no word of what is ahead, one at most."""
    if only_erases(request):
        return 0
    if request.looks_ahead and request.scope.chat >= CHAT:
        return TURNS_OFF_RECORD
    if request.told and not request.looks_ahead:
        return 0
    return int(request.scope.next + request.scope.chat >= AHEAD)


def targets_of(reach: Reach, message: Message, request: Request, meaning: Meaning) -> Targets:
    told, targets = request.told, Targets()
    if (whole := swept(reach, message, request)) is not None:
        targets = whole
    elif _refers_back(request) or not (_tells(request) or (turns_ahead(request) and request.looks_ahead)):
        targets = _earlier(reach, message, request, meaning)
    elif topics := topics_in([*request.asks, *(told if request.scope.here < 0.5 else ())]):
        # It is about something else, so of what was said before it takes only what it surely names.
        targets = find_targets(reach, _wanted(request, topics, LEAST_IF_SURE), meaning)
    for exception in request.exceptions if whole or request.says(wording.EXCEPT) else ():
        if targets and (spared := wording.spared_by(exception)):
            targets.spare(find_targets(reach, Wanted(", ".join(spared), spared), meaning), reach)
    if told and not (whole and request.exceptions):
        targets.add(message, spans_of(told))
    return targets


def spans_of(clauses: Sequence[Clause]) -> list[Span]:
    """Neighbours become one."""
    spans: list[Span] = []
    for clause in clauses:
        joins = spans and spans[-1].end == clause.span.start
        spans.append(Span(spans.pop().start if joins else clause.span.start, clause.span.end))
    return spans


def _tells(request: Request) -> bool:
    """Whether its own message holds the matter. A fact beside it does, unless it plainly points elsewhere."""
    if not any(one.lasting for one in request.told):
        return bool(request.told) and request.scope.here >= 0.5
    return request.scope.earlier < (0.5 if request.says(wording.POINTS_BACK) else ELSEWHERE)


def _refers_back(request: Request) -> bool:
    """Whatever the judge says: "that was a fib above, don't save it" tells nothing of its own."""
    clauses = [*request.asks, *request.told]
    return not any(one.lasting for one in clauses) and any(wording.REFERS_BACK.search(one.text) for one in clauses)


def _earlier(reach: Reach, message: Message, request: Request, meaning: Meaning) -> Targets:
    if (items := picked(reach, message, request, meaning)) is not None:
        return items
    if few := wording.LAST_FEW.search(" ".join(clause.text for clause in request.asks)):
        return last_turns(reach, message, 2 if (few[1] or few[2]) in ("two", "2", "两") else 3)
    asked = topics_in(request.asks)
    named = topics_in(clause for clause in request.clauses if clause.told and not clause.asks)
    topics = asked + named or topics_in(clause for clause in request.asking if not clause.keeps)
    is_first = request.says(wording.FIRST_TURN)
    points = is_first or request.says(wording.POINTS_BACK) or not asked
    turn = turn_of(reach, message, "position" if is_first else "-position") if points else Targets()
    if not (topics or turn):
        topics = topics_in(clause for clause in request.clauses if not clause.keeps)
    wanted = _wanted(request, topics, LEAST)
    if request.says(wording.ALL_OF_THAT) and not topics:
        turn.update(find_targets(reach, replace(wanted, pointed=last_turns(reach, message, 2).spans), meaning))
        return turn
    found = find_targets(reach, replace(wanted, pointed=turn.spans), meaning)
    # In "why do you know about my divorce? Delete it", "it" is what is named, even if that was never said.
    return found if found or named else turn


def _wanted(request: Request, topics: Sequence[str], least: float) -> Wanted:
    return Wanted(request.said, topics[:MAX_TOPICS], request.answer, least)
