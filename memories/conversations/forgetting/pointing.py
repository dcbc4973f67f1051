"""What a request points at without naming it: a turn, a sitting, an item of a list, or what the assistant recalled."""

from dataclasses import replace

from memories.conversations.extraction.shortlist import ONE_STRETCH
from memories.conversations.forgetting import wording
from memories.conversations.forgetting.matching import Wanted
from memories.conversations.forgetting.requests import Request
from memories.conversations.forgetting.targets import Reach, Targets, find_targets
from memories.models import Message
from memories.text.folding import fold
from memories.text.key_words import key_words
from memories.text.lists import COUNTS, PICKS, is_list, items_of, place_named
from memories.visibility.meaning import Meaning

LOOK_BACK, READ_CHARACTERS = 4, 1000


def last_sitting(reach: Reach, message: Message) -> Targets:
    """All that the speaker said when they last talked before this conversation."""
    targets, own = Targets(), reach.messages().filter(role="user")
    before = own.exclude(session=message.session_id, created_at__gt=message.created_at - ONE_STRETCH)
    if last := before.order_by("-created_at").first():
        for turn in before.filter(session=last.session_id, created_at__gt=last.created_at - ONE_STRETCH).only("text"):
            targets.add(turn)
    return targets


def turn_of(reach: Reach, message: Message, order: str) -> Targets:
    """The speaker's last turn that said anything, or their first."""
    targets, own = Targets(), reach.messages().filter(session=message.session_id, role="user")
    if turn := next((turn for turn in own.order_by(order).only("text")[:LOOK_BACK] if key_words(turn.text)), None):
        subjects = [cue.start() for cue in wording.NEW_SUBJECT.finditer(fold(turn.text))] if order[0] == "-" else []
        start = next((at for at in reversed(subjects) if _tells_something(turn, at)), 0)
        targets.add(turn, [(start, len(turn.text))])
    return targets


def _tells_something(turn: Message, start: int) -> bool:
    return turn.uses.filter(end__gt=start, start__gte=start - 1).exists()


def is_bare(request: Request) -> bool:
    """Whether its own words name no topic, but at most a place in a list."""
    return not wording.topics_of(PICKS.sub(" ", " ".join(clause.text for clause in request.asks)))


def listed_item(reach: Reach, message: Message, request: Request) -> Targets:
    """As in "forget the second one", after "Three things about me: ..."."""
    targets, place = Targets(), _place(request)
    for turn in _latest(reach, message) if place is not None else ():
        items = items_of(text := turn.text[:READ_CHARACTERS])
        is_listing = is_list(text) or (request.says(COUNTS) and len(items) > 2)
        if turn.role == "user" and is_listing and (item := items[place:][:1]):
            targets.add(turn, item)
            break
    return targets


def brought_up(reach: Reach, message: Message, request: Request, meaning: Meaning) -> Targets:
    """The earlier statement that the assistant has just recalled, when asked what it knows or to the user's dismay."""
    match _latest(reach, message):
        case [reply, turn, *_] if (reply.role, turn.role) == ("assistant", "user"):
            recalled = reply.text[:READ_CHARACTERS]
        case _:
            return Targets()
    was_asked = wording.ASKS_WHAT_IS_KNOWN.search(fold(turn.text[:READ_CHARACTERS]))
    if not (was_asked or any(wording.RESENTS.search(clause.text) for clause in request.clauses)):
        return Targets()
    if (place := _place(request)) is not None:
        recalled = "".join(item.of(recalled) for item in items_of(recalled)[place:][:1])
    topics = wording.topics_of(recalled)
    return find_targets(replace(reach, request=turn), Wanted(recalled, topics), meaning) if topics else Targets()


def _place(request: Request) -> int | None:
    return place_named(" ".join(clause.text for clause in request.asks))


def _latest(reach: Reach, message: Message) -> list[Message]:
    earlier = reach.messages().filter(session=message.session_id, role__in=("user", "assistant"))
    return list(earlier.defer("payload").order_by("-position")[:LOOK_BACK])
