"""Gives the judges' candidates the tenant's own categories and profile fields."""

from collections.abc import Sequence
from dataclasses import replace

from memories.conversations.extraction.by_judges import kept
from memories.conversations.extraction.candidates import MAX_KEPT, MAX_STATEMENT_LENGTH, Candidate, Reason, Said
from memories.conversations.extraction.wording import worded
from memories.shaping.policy import ShapingPolicy
from memories.shaping.sorting import Sorted, sort_statements

# The judges see nothing lasting in a complaint or a wish, and yet it may be just what a tenant has asked for.
_MAY_BE_WANTED = (Reason.IMPERSONAL, Reason.REQUEST, Reason.TRANSIENT)
LEAST_TO_KEEP = 0.5
# These say what happened or is to be done, and not what holds.
_PASSING = (Reason.EVENT, Reason.TODO, Reason.ERROR, *_MAY_BE_WANTED)


def shaped(policy: ShapingPolicy, said: Sequence[Said], found: list[list[Candidate]]) -> list[list[Candidate]]:
    if policy.is_empty:
        return found
    places = [
        (position, number)
        for position, own in enumerate(found)
        if said[position].role == "user"
        for number in [number for number, one in enumerate(own) if _may_fit(one)][:MAX_KEPT]
    ]
    found = [list(own) for own in found]
    fits = sort_statements(policy, [found[position][number].content for position, number in places])
    for (position, number), fit in zip(places, fits, strict=True):
        found[position][number] = _shaped(found[position][number], fit, said[position])
    return found


def _may_fit(candidate: Candidate) -> bool:
    return candidate.kept or (candidate.reason in _MAY_BE_WANTED and len(candidate.content) <= MAX_STATEMENT_LENGTH)


def _shaped(candidate: Candidate, fit: Sorted, said: Said) -> Candidate:
    tells_of_change = candidate.verdict is not None and candidate.verdict.change >= 0.5
    field = fit.profile_field if candidate.reason not in _PASSING or (candidate.kept and tells_of_change) else ""
    if not candidate.kept:
        if not (fit.category and fit.likeness >= LEAST_TO_KEEP):
            return candidate
        wanted = kept(worded(candidate.content), candidate.span, Reason.FACT, said)
        # With the judge's verdict on a request, it could be taken for a standing instruction.
        candidate = replace(wanted, confidence=0.6)
    category = "" if candidate.standing else fit.category
    return replace(candidate, memory_type=category or candidate.memory_type, profile_field=field)
