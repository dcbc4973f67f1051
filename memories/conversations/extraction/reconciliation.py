"""Plans what each new statement does to what is known. It reads nothing and writes nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from memories.conversations.extraction.comparison import Bearing, Bearings
from memories.conversations.extraction.figures import corrected
from memories.conversations.extraction.known import Arrival, Known
from memories.conversations.extraction.shortlist import is_adjacent
from memories.models import Status
from memories.models.decisions import Decision
from memories.text.sameness import is_recased, same_wording

Outcome = Decision.Outcome
MAX_FLAGS = 2
_UNSTORED = datetime.max.replace(tzinfo=UTC)


@dataclass
class Step:
    """`subject` is the memory that the statement becomes, or, unless `creates`, the one that it repeats."""

    outcome: Outcome
    subject: Known
    at: datetime
    creates: bool = True
    ends: list[Known] = field(default_factory=list)
    clashes: list[Known] = field(default_factory=list)
    # For a statement that arrived late: the one that had already replaced it.
    successor: Known | None = None
    # The replaced memory whose words the new one took over.
    borrows: Known | None = None


def plan(arrivals: Sequence[Arrival], bearings: Sequence[Bearings]) -> list[Step]:
    """A step for each arrival, in order. Later ones see what earlier ones did."""
    steps: list[Step] = []
    became: dict[Known, Known] = {}
    for arrival, own in zip(arrivals, bearings, strict=True):
        # Stored memories first, and then the earlier arrivals in their order, each as what it became.
        met = {other: bearing for other, bearing in own.items() if other not in became}
        for other in (other for other in became if other in own):
            if met.get(became[other], Bearing.NONE) is Bearing.NONE:
                met[became[other]] = own[other]
        steps.append(_plan_one(arrival, met))
        became[arrival.known] = steps[-1].subject
    return steps


def _plan_one(arrival: Arrival, bearings: Bearings) -> Step:
    new, at = arrival.known, arrival.known.stated_at
    others = sorted(bearings, key=lambda one: (one.stated_at, one.stored.created_at if one.stored else _UNSTORED))
    if new.status == Status.QUARANTINED:
        held = next((one for one in others if one.status == new.status and bearings[one] is Bearing.SAME), None)
        return Step(Outcome.QUARANTINED, held or new, at, creates=not held)
    if withdrawn := next((one for one in others if _was_withdrawn(new, one)), None):
        return _outdated(new, withdrawn)

    # The pair judge reads a code in another case as the same one.
    bearings = bearings | {one: Bearing.REPLACES for one in others if is_recased(one.content, new.content)}
    living = [one for one in others if one.status in (Status.ACTIVE, Status.ARCHIVED, Status.SUPERSEDED)]
    same, replacing, unclear = (
        [one for one in living if bearings[one] is bearing]
        for bearing in (Bearing.SAME, Bearing.REPLACES, Bearing.UNCLEAR)
    )
    successor = next((one for one in replacing if one.stated_at > at), None)
    # Each agent that is told gets a memory of its own, or a list of that agent's memories would lack the fact.
    same = [one for one in same if new.agent_id in (None, one.agent_id)]
    repeated = next((one for one in same if _holds_for(one, at, successor)), None)
    ends, doubted = _pointed_at([one for one in replacing if one.held_at(at)], arrival)
    step = Step(Outcome.ADDED, repeated or new, at, creates=not repeated, ends=ends)
    if repeated:
        repeated.stated_at, step.outcome = max(repeated.stated_at, at), Outcome.REINFORCED
    elif successor:
        step.successor, step.outcome = successor, Outcome.OUTDATED
        new.status = Status.SUPERSEDED
        new.valid_to = successor.valid_from if successor.valid_from > at else successor.stated_at
    else:
        step.clashes = [one for one in [*unclear, *doubted] if one.status == Status.ACTIVE][-MAX_FLAGS:]
        step.outcome = Outcome.REPLACED if ends else Outcome.FLAGGED if step.clashes else Outcome.ADDED
    for old in ends:
        old.status, old.valid_to = Status.SUPERSEDED, at
        if (
            step.creates
            and (wording := corrected(old.content, arrival.said))
            and not same_wording(wording, new.content)
        ):
            new.content, step.borrows = wording, old
    return step


def _was_withdrawn(new: Known, one: Known) -> bool:
    """Whether a person deleted or edited this very statement after it was said."""
    deleted_at = one.stored.deleted_at if one.stored and one.status == Status.DELETED else None
    if same_wording(one.content, new.content):
        return bool(deleted_at and new.stated_at <= deleted_at)
    return new.stated_at <= one.stated_at and any(same_wording(former, new.content) for former in one.former)


def _outdated(new: Known, withdrawn: Known) -> Step:
    if withdrawn.status == Status.DELETED:
        return Step(Outcome.OUTDATED, withdrawn, new.stated_at, creates=False)
    new.status, new.valid_to = Status.SUPERSEDED, new.valid_from
    return Step(Outcome.OUTDATED, new, new.stated_at, successor=withdrawn)


def _holds_for(one: Known, at: datetime, successor: Known | None) -> bool:
    """Whether saying the same at `at` is a repeat. After an interruption it is a new memory: Leeds, Porto, Leeds."""
    if one.status == Status.ARCHIVED or (one.valid_to is not None and one.valid_to <= at):
        return False
    return one.valid_from <= at or successor is None or successor.stated_at > one.valid_from


def _pointed_at(replaced: list[Known], arrival: Arrival) -> tuple[list[Known], list[Known]]:
    """Those that end, and those to ask about. A bare new figure that fits several is about the one just stated."""
    fitting = [one for one in replaced if corrected(one.content, arrival.said)]
    if len(fitting) < 2:
        return replaced, []
    return (fitting[-1:], []) if is_adjacent(arrival.known, fitting[-1]) else ([], fitting)
