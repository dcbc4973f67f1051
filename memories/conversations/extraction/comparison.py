"""Decides what each new statement does to its neighbours, from the pair judge's verdicts and the signs around them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from enum import Enum
from operator import itemgetter
from uuid import UUID

from memories.conversations.extraction.figures import corrected
from memories.conversations.extraction.known import Arrival, Known, Pool
from memories.conversations.extraction.neighbours import READ_CHARACTERS, Neighbour, Neighbourhood, find_neighbours
from memories.conversations.extraction.shortlist import EVENT, in_order, is_adjacent, worth_judging
from memories.conversations.extraction.statements import split_statements
from memories.conversations.extraction.timing import undated
from memories.conversations.extraction.weighing import weighed
from memories.providers.judges import Label, Relation, Utterance, is_same, judge_pairs, read_utterances
from memories.text.sameness import unstressed

# The chances of a replacement at which a memory is superseded, and at which a person is asked.
REPLACE, DOUBT = 0.7, 0.45
# To drop an allergy by mistake could do harm.
REPLACE_HEALTH = 0.8
# A statement is read in its whole message, unless it is this like the memory: it may then be a repeat.
PLAIN = 0.7
# An event that is this likely to tell of a change, as "I took up a job at Acme on Monday" does, stands for a state.
BEGINS = 0.5

Pair = tuple[str, str]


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
        found = [self._bearings_of(one, near) for one, near in around]
        _leave_to_heirs(self.arrivals, found)
        return [{other.known: bearing for other, bearing in own.items()} for own in found]

    def _judge(self, pairs: list[Pair]) -> list[dict[Relation, float]]:
        unknown = [pair for pair in dict.fromkeys(pairs) if pair not in self._chances]
        self._chances.update(zip(unknown, judge_pairs(unknown), strict=True))
        return [self._chances[pair] for pair in pairs]

    def _bearings_of(self, arrival: Arrival, around: Neighbourhood) -> dict[Neighbour, Bearing]:
        judged = (self._chances.get(_pair(arrival.known, other)) for other in around.near)
        best = max((chances[Relation.REPLACES] for chances in judged if chances), default=0)
        return {other: self._bearing(arrival, other, best, around.among) for other in around.near}

    def _bearing(self, arrival: Arrival, neighbour: Neighbour, best: float, among: int) -> Bearing:
        new, other = arrival.known, neighbour.known
        pair, link = _pair(new, neighbour), arrival.links.get(other.stored.id) if other.stored else None
        chances = self._chances.get(pair)
        # A message that repeats a memory may say something else as well.
        if is_same(
            other.content, new.content, chances if neighbour.likeness >= PLAIN or not new.shares_message else None
        ):
            return Bearing.SAME
        if link in ("replaces", "contradicts"):
            return Bearing.REPLACES if link == "replaces" else Bearing.UNCLEAR
        if not chances:
            return Bearing.NONE
        earlier, later = in_order(new, other)
        corrects = earlier is other and bool(corrected(other.content, arrival.said))
        if _is_history(earlier) and not (corrects or is_adjacent(earlier, later)):
            return Bearing.NONE
        chance = weighed(chances[Relation.REPLACES], best, later, neighbour.likeness, among)
        if chance < max(REPLACE, REPLACE_HEALTH * (earlier.kind == Label.HEALTH)):
            return Bearing.UNCLEAR if chance >= DOUBT else Bearing.NONE
        return Bearing.REPLACES if corrects or self._replaces_all(earlier, pair[1]) else Bearing.UNCLEAR

    def _replaces_all(self, earlier: Known, new: str) -> bool:
        """A memory that was written whole may hold several facts, and must not be lost for the sake of one."""
        if len(old := undated(earlier.content)) > READ_CHARACTERS:
            return False
        [reading] = read_utterances([Utterance(old)])
        facts = [one.span.of(old) for one in split_statements(old, reading) if one.kept]
        return len(facts) < 2 or all(one[Relation.REPLACES] >= 0.5 for one in self._judge([(f, new) for f in facts]))


def _is_history(memory: Known) -> bool:
    """What happened on a given day stays true."""
    return memory.kind == Label.EVENT and memory.change < BEGINS and undated(memory.content) != memory.content


def _leave_to_heirs(arrivals: Sequence[Arrival], found: list[dict[Neighbour, Bearing]]) -> None:
    """Of the statements in one message that bear on a memory, only one takes its place, or is held against it.

    In "I have moved, and I live in Porto now", that is the one which says what now holds.
    """
    claims = defaultdict(list)
    for arrival, own in zip(arrivals, found, strict=True):
        new = arrival.known
        for neighbour, bearing in own.items() if new.shares_message and not arrival.links else ():
            if bearing in (Bearing.REPLACES, Bearing.UNCLEAR) and neighbour.known.stated_at <= new.stated_at:
                rank = (bearing is Bearing.REPLACES, neighbour.likeness + EVENT * (new.kind == Label.EVENT))
                claims[new.message_id, neighbour.known].append((rank, own, neighbour))
    for rivals in claims.values():
        for _, own, neighbour in sorted(rivals, key=itemgetter(0))[:-1]:
            own[neighbour] = Bearing.NONE


def _pair(new: Known, neighbour: Neighbour) -> Pair:
    first, second = in_order(new, neighbour.known)
    context = "" if neighbour.likeness >= PLAIN else second.context
    old, later = undated(first.content[:READ_CHARACTERS]), context or undated(second.content[:READ_CHARACTERS])
    return unstressed(old), unstressed(later)
