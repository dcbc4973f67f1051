"""The turns that a request points at without naming what they told: the last few, or the first."""

from memories.conversations.forgetting import wording
from memories.conversations.forgetting.targets import Reach, Targets
from memories.models import Message
from memories.text.folding import fold
from memories.text.key_words import key_words

LOOK_BACK = 4


def last_turns(reach: Reach, message: Message, count: int) -> Targets:
    targets = Targets()
    for turn in _telling(reach, message, "-position")[:count]:
        targets.add(turn)
    return targets


def turn_of(reach: Reach, message: Message, order: str) -> Targets:
    """The speaker's last turn that said anything, or their first."""
    targets = Targets()
    for turn in _telling(reach, message, order)[:1]:
        subjects = [cue.start() for cue in wording.NEW_SUBJECT.finditer(fold(turn.text))] if order[0] == "-" else []
        start = next((at for at in reversed(subjects) if _tells_something(turn, at)), 0)
        targets.add(turn, [(start, len(turn.text))])
    return targets


def _telling(reach: Reach, message: Message, order: str) -> list[Message]:
    own = reach.messages().filter(session=message.session_id, role="user")
    return [turn for turn in own.order_by(order).only("text")[:LOOK_BACK] if key_words(turn.text)]


def _tells_something(turn: Message, start: int) -> bool:
    return turn.uses.filter(end__gt=start, start__gte=start - 1).exists()
