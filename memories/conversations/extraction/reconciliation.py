"""Plans what each kept candidate does to what is known. It reads nothing and writes nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from memories.conversations.extraction.candidates import Candidate, Reason
from memories.conversations.extraction.claims import Claim, Clause
from memories.conversations.extraction.comparison import Bearing, Conflict, compare
from memories.conversations.extraction.known import Known
from memories.conversations.extraction.revision import revised
from memories.models import Message, Status
from memories.models.decisions import Decision
from memories.text.tokens import normalise

Outcome = Decision.Outcome
ASSISTANT = "assistant"
# "Make that six" can be about what was said this long ago in the same session, and no longer.
ONE_STRETCH = timedelta(hours=6)
MAX_FLAGS = 3


@dataclass
class Step:
    """`subject` is the memory that the candidate becomes, or, unless `creates`, the one that it repeats."""

    message: Message
    candidate: Candidate
    outcome: Outcome
    subject: Known | None = None
    creates: bool = False
    ends: list[tuple[Known, Conflict | None]] = field(default_factory=list)
    clashes: list[Known] = field(default_factory=list)
    # For a statement that arrived late: the one that had already replaced it.
    successor: Known | None = None
    # The clause of the late statement that no longer held, if the rules saw which.
    outdated: Clause | None = None
    # The replaced memories whose words the new one took over.
    borrows: list[Known] = field(default_factory=list)


@dataclass(frozen=True)
class _Finding:
    other: Known
    bearing: Bearing
    # None when only the chat model saw it.
    conflict: Conflict | None = None


def speaker_of(message: Message) -> str:
    return message.name or (ASSISTANT if message.role == "assistant" else "")


def plan(items: Sequence[tuple[Message, Candidate]], claims: Sequence[Claim], known: list[Known]) -> list[Step]:
    """A step for each candidate, in order. Later candidates see what earlier ones did to `known`."""
    steps = []
    for (message, candidate), claim in zip(items, claims, strict=True):
        step = _plan_one(message, candidate, claim, known)
        if step.creates and step.subject:
            known.append(step.subject)
        steps.append(step)
    return steps


def _plan_one(message: Message, candidate: Candidate, claim: Claim, known: list[Known]) -> Step:
    at = message.created_at
    new = Known(claim, speaker_of(message), message.session.external_id, Status.ACTIVE, at, at)
    if candidate.reason is Reason.INJECTION:
        held = next((one for one in known if one.status == Status.QUARANTINED and one.claim.gist == claim.gist), None)
        return Step(message, candidate, Outcome.QUARANTINED, held or replace(new, status=Status.QUARANTINED), not held)

    own = _by_same_speaker(new, known)
    if withdrawn := next((one for one in own if _was_withdrawn(new, one)), None):
        return _outdated(message, candidate, new, withdrawn)
    living = [one for one in own if one.status in (Status.ACTIVE, Status.ARCHIVED, Status.SUPERSEDED)]
    same = [one for one in living if _repeats(new, one, candidate)]
    findings = [found for one in living if one not in same and (found := _examine(new, one, candidate))]
    earlier = _pointed_at([found for found in findings if _held_at(found.other, at)], new)
    later = [found for found in findings if found.other.stated_at > at]
    successor = next((found.other for found in later if found.bearing is Bearing.REPLACES), None)

    repeated = next((one for one in same if _holds_for(one, at, successor)), None)
    step = Step(message, candidate, Outcome.ADDED, repeated or new, creates=not repeated)
    step.ends = [(found.other, found.conflict) for found in earlier if found.bearing is Bearing.REPLACES]
    if repeated:
        repeated.stated_at, step.outcome = max(repeated.stated_at, at), Outcome.REINFORCED
    elif not findings and candidate.reason is Reason.CORRECTION and not any(clause.frame for clause in claim.clauses):
        return Step(message, candidate, Outcome.DROPPED)
    elif successor:
        step.successor, step.outcome = successor, Outcome.OUTDATED
        new.status, new.valid_to = Status.SUPERSEDED, _start_after(successor, at)
        step.outdated = next((one.conflict.earlier for one in later if one.other is successor and one.conflict), None)
    else:
        unclear = [found.other for found in [*earlier, *later] if found.bearing is Bearing.UNCLEAR]
        step.clashes = [other for other in unclear if other.status == Status.ACTIVE][-MAX_FLAGS:]
        step.outcome = Outcome.REPLACED if step.ends else Outcome.FLAGGED if step.clashes else Outcome.ADDED
    _take_over(step, at)
    return step


def _take_over(step: Step, at: datetime) -> None:
    for old, conflict in step.ends:
        old.status, old.valid_to = Status.SUPERSEDED, at
        if not (conflict and step.creates and step.subject and conflict.later in step.subject.claim.clauses):
            continue
        claim = step.subject.claim
        step.subject.claim = Claim(revised(old.claim, claim, conflict), claim.said)
        if len(step.subject.claim.content) > len(claim.content) or conflict.swap:
            step.borrows.append(old)


def _by_same_speaker(new: Known, known: list[Known]) -> list[Known]:
    """A memory written through the API names no speaker. It is taken as the user's, unless several people speak."""
    people = {one.speaker for one in [new, *known]} - {"", ASSISTANT}
    alone = len(people) <= 1 and new.speaker != ASSISTANT
    own = [one for one in known if one.speaker == new.speaker or (alone and one.speaker != ASSISTANT)]
    return sorted(own, key=lambda one: one.stated_at)


def _was_withdrawn(new: Known, one: Known) -> bool:
    """Whether a person deleted or edited this very statement after it was said."""
    deleted_at = one.stored.deleted_at if one.stored else None
    if one.status == Status.DELETED and deleted_at and new.stated_at <= deleted_at and one.claim.gist == new.claim.gist:
        return True
    edited = new.stated_at <= one.stated_at and one.claim.gist != new.claim.gist
    return edited and any(former.gist == new.claim.gist for former in one.former)


def _outdated(message: Message, candidate: Candidate, new: Known, withdrawn: Known) -> Step:
    if withdrawn.status == Status.DELETED:
        return Step(message, candidate, Outcome.OUTDATED, withdrawn)
    new.status, new.valid_to = Status.SUPERSEDED, new.valid_from
    return Step(message, candidate, Outcome.OUTDATED, new, creates=True, successor=withdrawn)


def _repeats(new: Known, one: Known, candidate: Candidate) -> bool:
    if one.claim.gist == new.claim.gist:
        return True
    if _link_to(one, candidate) == "repeats":
        return new.claim.agrees_with(one.claim)
    correction = new.claim.correction
    return bool(correction.rejected) and normalise(one.claim.said) == normalise(new.claim.said)


def _examine(new: Known, one: Known, candidate: Candidate) -> _Finding | None:
    first, second = (one, new) if one.stated_at <= new.stated_at else (new, one)
    conflict = compare(first.claim, second.claim, second.stated_at - first.stated_at, adjacent=_adjacent(new, one))
    match _link_to(one, candidate):
        case "replaces":
            return _Finding(one, Bearing.REPLACES)
        case "contradicts":
            return _Finding(one, Bearing.UNCLEAR)
    return _Finding(one, conflict.bearing, conflict) if conflict else None


def _link_to(one: Known, candidate: Candidate) -> str:
    link = candidate.link
    return link.relation if link and one.stored and link.memory_id == one.stored.id else ""


def _adjacent(one: Known, other: Known) -> bool:
    return one.session_id == other.session_id and abs(one.stated_at - other.stated_at) < ONE_STRETCH


def _held_at(one: Known, at: datetime) -> bool:
    ended = one.valid_to is not None and one.valid_to <= at
    return one.stated_at <= at and not ended and not (one.status == Status.SUPERSEDED and one.valid_to is None)


def _holds_for(one: Known, at: datetime, successor: Known | None) -> bool:
    """Whether saying the same at `at` is a repeat. After an interruption it is a new memory: Leeds, Porto, Leeds."""
    if one.status == Status.ARCHIVED or (one.valid_to is not None and one.valid_to <= at):
        return False
    return one.valid_from <= at or successor is None or successor.stated_at > one.valid_from


def _pointed_at(findings: list[_Finding], new: Known) -> list[_Finding]:
    """A vague correction is about the latest statement that fits. If several fit and none was just made, ask."""
    vague = [found for found in findings if found.conflict and found.conflict.vague]
    if len(vague) < len(findings):
        exact = [found for found in findings if found not in vague]
        return exact + [found for found in vague if new.claim.correction.rejected and _same_thing(found, exact[-1])]
    alike = [found for found in vague if _same_thing(found, vague[-1])]
    if len(alike) == len(vague) or _adjacent(new, vague[-1].other):
        return alike[::-1]
    return [replace(found, bearing=Bearing.UNCLEAR) for found in vague]


def _same_thing(one: _Finding, other: _Finding) -> bool:
    if not (one.conflict and other.conflict):
        return False
    first, second = one.conflict.earlier.frame, other.conflict.earlier.frame
    return first <= second or second <= first


def _start_after(successor: Known, at: datetime) -> datetime:
    return successor.valid_from if successor.valid_from > at else successor.stated_at
