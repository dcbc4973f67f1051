"""Which clauses of a request's own message tell or name what is not to be kept. It leans to caution."""

from collections.abc import Sequence

from memories.providers.judges import Scope, judge_scope

# The judge reads so many clauses on each side of the request.
AROUND = 4
# The log odds from which a clause is told, and from which one that goes on from such a clause is.
TOLD, GOES_ON = -1.5, -5.0
# With this chance, a request is surely not about its own message.
ELSEWHERE = 0.95


def find_told(
    clauses: Sequence[str], asking: Sequence[int], answer: str, lasting: Sequence[bool]
) -> tuple[Scope, set[int]]:
    """What the request is about, and the places of the told clauses. `asking` are the places of its own."""
    first, start = asking[0], max(asking[0] - AROUND, 0)
    request = " ".join(clauses[at].strip() for at in asking)
    scope, odds = judge_scope(request, answer, clauses[start : first + AROUND + 1])
    told: set[int] = set()
    for at, own in enumerate(odds, start):
        if own >= (GOES_ON if at - 1 in told and scope.here >= 0.5 else TOLD):
            told.add(at)
    if scope.earlier >= ELSEWHERE:  # "forget my passport number" only names what was told before
        told -= set(asking)
    if not told and max(scope.earlier, scope.next, scope.chat) < ELSEWHERE:
        facts = [at for at, is_fact in enumerate(lasting) if is_fact and at not in asking]
        told.update(sorted(facts, key=lambda at: abs(at - first))[:1])
    if scope.here >= 0.5:
        for side in (range(first, -1, -1), range(first, len(clauses))):
            told |= _confided(side, told, lasting)
    return scope, told


def _confided(side: range, told: set[int], lasting: Sequence[bool]) -> set[int]:
    """The facts between the request and a told clause; or all of a side that runs on past what was judged."""
    reach = max((steps + 1 for steps, at in enumerate(side) if at in told), default=0)
    return set(side) if reach and len(side) > AROUND + 1 else {at for at in side[:reach] if lasting[at]}
