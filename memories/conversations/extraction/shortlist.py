"""Chooses the neighbours that a statement is set against. The pair judge is costly, so it sees only the likeliest."""

import math
from datetime import timedelta

from memories.conversations.extraction.figures import corrected
from memories.conversations.extraction.known import Arrival, Known
from memories.conversations.extraction.neighbours import Neighbour, Neighbourhood
from memories.models import Status
from memories.providers.judges import Label
from memories.text.sameness import same_wording
from memories.text.topics import OTHER

# "Make that six" can be about what was said this long ago in the same session, and no longer.
ONE_STRETCH = timedelta(hours=6)
# What makes a neighbour worth judging, beside its likeness.
SAME_TOPIC, JUST_SAID, CHANGE, EVENT = 0.12, 0.1, 0.45, -0.15
# The more memories there are, the more of them are alike by chance, so the bar rises with their number.
FEW, LOW_BAR, HIGH_BAR, RISE = 15, 0.25, 0.7, 0.3
# It also rises where they crowd: by how far the likeness of the fifth nearest is above that of strangers.
# For a sure change it rises half as much, or a person's favourite subject could never change.
CROWD, STRANGERS, CROWDING = 5, 0.2, 1.2
# One as alike as this may be a repeat, and is judged in any crowd.
TWIN = 0.95
# How many are judged, while there are up to MANY memories and after. With no sign of a change, half as many are.
MANY, MOST_AMONG_FEW, MOST_AMONG_MANY, QUIET = 40, 6, 2, 0.3

_LIVING = (Status.ACTIVE, Status.ARCHIVED, Status.SUPERSEDED)


def worth_judging(arrival: Arrival, around: Neighbourhood) -> list[Neighbour]:
    new = arrival.known
    bar = min(LOW_BAR + RISE * math.log(max(around.among / FEW, 1)), HIGH_BAR)
    if len(around.near) >= CROWD:
        bar += CROWDING * (1 - new.change / 2) * max(around.near[CROWD - 1].likeness - STRANGERS, 0)
    open_ones = [
        one
        for one in around.near
        if one.known.status in _LIVING
        and (one.known.held_at(new.stated_at) or one.known.stated_at > new.stated_at)
        and not same_wording(one.known.content, new.content)
        and not _said_together(one.known, arrival)
    ]
    most = (MOST_AMONG_FEW if around.among <= MANY else MOST_AMONG_MANY) // (2 if new.change < QUIET else 1)
    best = sorted(open_ones, key=lambda one: -_promise(new, one))[:most]
    # With no vectors, likeness says too little to rule one out.
    bar = bar if arrival.vectors else -math.inf
    return [one for one in best if _promise(new, one) >= bar or one.likeness >= TWIN]


def is_adjacent(one: Known, other: Known) -> bool:
    is_soon = abs(one.stated_at - other.stated_at) < ONE_STRETCH
    return bool(one.session_id) and one.session_id == other.session_id and is_soon


def in_order(new: Known, other: Known) -> tuple[Known, Known]:
    return (other, new) if other.stated_at <= new.stated_at else (new, other)


def _said_together(other: Known, arrival: Arrival) -> bool:
    """The parts of one message hold together, unless the second corrects a figure of the first."""
    is_one_message = other.message_id is not None and other.message_id == arrival.known.message_id
    return is_one_message and not corrected(other.content, arrival.said)


def _promise(new: Known, neighbour: Neighbour) -> float:
    earlier, later = in_order(new, other := neighbour.known)
    is_on_topic = new.topic == other.topic and new.topic not in ("", OTHER)
    change = later.change * (CHANGE + JUST_SAID * is_adjacent(new, other))
    return neighbour.likeness + SAME_TOPIC * is_on_topic + change + EVENT * (earlier.kind == Label.EVENT)
