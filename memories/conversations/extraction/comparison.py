"""Decides what each new statement does to its neighbours. The pair judge is costly, so it sees only the likeliest."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from enum import Enum
from uuid import UUID

from memories.conversations.extraction.figures import corrected
from memories.conversations.extraction.known import Arrival, Known, Pool
from memories.conversations.extraction.neighbours import READ_CHARACTERS, Neighbour, Neighbourhood, find_neighbours
from memories.conversations.extraction.statements import split_statements
from memories.conversations.extraction.timing import undated
from memories.models import Status
from memories.providers.judges import Label, Passage, Relation, is_same, judge_pairs, read_passages
from memories.text.folding import fold
from memories.text.patterns import cue
from memories.text.sameness import same_wording, unstressed
from memories.text.topics import OTHER

# The pair judge's chances at which a memory is superseded, and at which a person is asked.
REPLACE, DOUBT = 0.75, 0.5
# To drop an allergy by mistake could do harm.
REPLACE_HEALTH = 0.85
# The judge takes "I took up crochet as well" for a change too often, so with these words a person is asked instead.
_ADDING = cue(r"""
    also|as well|too(?=[,.!?]|$)|on top of|alongside|in addition|on the side|aussi|auch|también|además
    (?<!再)也|又|还(?![没是清完了给])|另外|除了
""")
# With no sign of a change in the statement, only a plain clash of two values will do.
QUIET, REPLACE_IF_QUIET = 0.3, 0.9
# "Make that six" can be about what was said this long ago in the same session, and no longer.
ONE_STRETCH = timedelta(hours=6)

# What makes a neighbour worth judging, beside its likeness.
SAME_TOPIC, JUST_SAID, CHANGE, EVENT = 0.12, 0.1, 0.45, -0.15
# The more memories there are, the more of them are alike by chance, so the bar rises with their number.
FEW, LOW_BAR, HIGH_BAR, RISE = 15, 0.3, 0.6, 0.2
# It also rises where they crowd: by how far the likeness of the fifth nearest is above that of strangers.
CROWD, STRANGERS, CROWDING = 5, 0.2, 1.2
# One as alike as this may be a repeat, and is judged in any crowd.
TWIN = 0.95
# How many are judged, while there are up to MANY memories and after.
MANY, MOST_AMONG_FEW, MOST_AMONG_MANY = 40, 5, 2

Pair = tuple[str, str]
_LIVING = (Status.ACTIVE, Status.ARCHIVED, Status.SUPERSEDED)


class Bearing(Enum):
    """What the later of two statements does to the earlier."""

    SAME = "same"
    REPLACES = "replaces"
    UNCLEAR = "unclear"
    NONE = "none"


Bearings = dict[Known, Bearing]


@dataclass
class Comparison:
    """Judging is slow, so it is done before the owner is locked, and `bearings` then redoes only what has changed."""

    pool: Pool
    arrivals: Sequence[Arrival]
    apart: Collection[UUID] = ()
    _chances: dict[Pair, dict[Relation, float]] = field(default_factory=dict)
    _state: object = None
    _found: list[Bearings] = field(default_factory=list)

    def bearings(self) -> list[Bearings]:
        """For each arrival, how it stands to each of its neighbours."""
        if self.arrivals and (state := self.pool.state()) != self._state:
            self._found, self._state = self._compare(), state
        return self._found

    def _compare(self) -> list[Bearings]:
        around = list(zip(self.arrivals, find_neighbours(self.pool, self.arrivals, self.apart), strict=True))
        self._judge([_pair(one.known, other) for one, near in around for other in worth_judging(one, near)])
        return [{other.known: self._bearing(one, other.known) for other in near.near} for one, near in around]

    def _judge(self, pairs: list[Pair]) -> list[dict[Relation, float]]:
        unknown = [pair for pair in dict.fromkeys(pairs) if pair not in self._chances]
        self._chances.update(zip(unknown, judge_pairs(unknown), strict=True))
        return [self._chances[pair] for pair in pairs]

    def _bearing(self, arrival: Arrival, other: Known) -> Bearing:
        pair, link = _pair(arrival.known, other), arrival.links.get(other.stored.id) if other.stored else None
        chances = self._chances.get(pair)
        if is_same(other.content, arrival.known.content, chances):
            return Bearing.SAME
        if link in ("replaces", "contradicts"):
            return Bearing.REPLACES if link == "replaces" else Bearing.UNCLEAR
        chance, earlier = chances[Relation.REPLACES] if chances else 0, _ordered(arrival.known, other)[0]
        is_addition = earlier is other and _ADDING.search(fold(arrival.said or arrival.known.content))
        if is_addition or chance < _needed(arrival, earlier):
            return Bearing.UNCLEAR if chance >= DOUBT else Bearing.NONE
        keeps_the_rest = earlier is other and corrected(other.content, arrival.said)
        return Bearing.REPLACES if keeps_the_rest or self._replaces_all(earlier, pair[1]) else Bearing.UNCLEAR

    def _replaces_all(self, earlier: Known, new: str) -> bool:
        """A memory that was written whole may hold several facts, and must not be lost for the sake of one."""
        if len(old := undated(earlier.content)) > READ_CHARACTERS:
            return False
        [reading] = read_passages([Passage(old)])
        facts = [one.span.of(old) for one in split_statements(old, reading) if one.kept]
        return len(facts) < 2 or all(one[Relation.REPLACES] >= DOUBT for one in self._judge([(f, new) for f in facts]))


def worth_judging(arrival: Arrival, around: Neighbourhood) -> list[Known]:
    new = arrival.known
    bar = min(LOW_BAR + RISE * math.log(max(around.among / FEW, 1)), HIGH_BAR)
    if len(around.near) >= CROWD:
        bar += CROWDING * max(around.near[CROWD - 1].likeness - STRANGERS, 0)
    open_ones = [
        one
        for one in around.near
        if one.known.status in _LIVING
        and (one.known.held_at(new.stated_at) or one.known.stated_at > new.stated_at)
        and not same_wording(one.known.content, new.content)
        and not _said_together(one.known, arrival)
    ]
    most = MOST_AMONG_FEW if around.among <= MANY else MOST_AMONG_MANY
    best = sorted(open_ones, key=lambda one: -_promise(arrival, one))[:most]
    # With no vectors, likeness says too little to rule one out.
    bar = bar if arrival.vectors else -math.inf
    return [one.known for one in best if _promise(arrival, one) >= bar or one.likeness >= TWIN]


def is_adjacent(one: Known, other: Known) -> bool:
    return bool(one.session_id) and one.session_id == other.session_id and _apart(one, other) < ONE_STRETCH


def _needed(arrival: Arrival, earlier: Known) -> float:
    is_quiet = earlier is not arrival.known and arrival.change < QUIET
    return max(REPLACE, REPLACE_HEALTH * (earlier.kind == Label.HEALTH), REPLACE_IF_QUIET * is_quiet)


def _said_together(other: Known, arrival: Arrival) -> bool:
    """The parts of one message hold together, unless the second corrects a figure of the first."""
    is_one_message = other.message_id is not None and other.message_id == arrival.known.message_id
    return is_one_message and not corrected(other.content, arrival.said)


def _promise(arrival: Arrival, neighbour: Neighbour) -> float:
    new, other = arrival.known, neighbour.known
    is_on_topic = new.topic == other.topic and new.topic not in ("", OTHER)
    is_event = _ordered(new, other)[0].kind == Label.EVENT
    change = arrival.change * (CHANGE + JUST_SAID * is_adjacent(new, other))
    return neighbour.likeness + SAME_TOPIC * is_on_topic + change + EVENT * is_event


def _apart(one: Known, other: Known) -> timedelta:
    return abs(one.stated_at - other.stated_at)


def _ordered(new: Known, other: Known) -> tuple[Known, Known]:
    return (other, new) if other.stated_at <= new.stated_at else (new, other)


def _pair(new: Known, other: Known) -> Pair:
    first, second = _ordered(new, other)
    old, later = undated(first.content[:READ_CHARACTERS]), second.context or undated(second.content[:READ_CHARACTERS])
    return unstressed(old), unstressed(later)
