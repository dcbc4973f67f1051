"""Words the memory that replaces another, so that a correction loses nothing of what it left standing."""

import re

from memories.conversations.extraction.claims import Claim, Clause
from memories.conversations.extraction.comparison import Conflict
from memories.conversations.extraction.corrections import without_replaced
from memories.conversations.extraction.cues import cues_for, is_chinese, meanings
from memories.text.folding import fold
from memories.text.sentences import Span

_CLOSING = " .。!！"
_LIST_JOINT = re.compile(r" and |[、和跟与]")


def revised(earlier: Claim, later: Claim, conflict: Conflict) -> str:
    """The later statement, in the earlier one's words if it was elliptical, with the earlier one's other facts."""
    old, new = conflict.earlier, conflict.later
    wording = without_replaced(later.content) if len(later.clauses) == 1 else later.content
    if conflict.swap:
        clause = old.written
        for held, given in sorted(_swaps(old, new, *conflict.swap), reverse=True):
            clause = _spliced(clause, held, given.of(new.written))
        if len(later.clauses) == 1:
            return _spliced(earlier.plain, old.span, clause)
        wording = _spliced(later.plain, new.span, clause.rstrip(_CLOSING))
    kept = [clause.written for clause in earlier.clauses if clause is not old and _stands_alone(clause, later)]
    if new.negated and (rest := _rest_of_list(old, new)):
        kept.insert(0, rest)
    if not kept:
        return wording
    joint = "，" if is_chinese(wording) else "; "
    return joint.join([*(part.rstrip(_CLOSING) for part in kept), wording])


def _swaps(old: Clause, new: Clause, held: Span, given: Span) -> list[tuple[Span, Span]]:
    """The given exchange and those that go with it: a meeting that is moved may change both its day and its hour."""
    if not any(value.span == given for value in new.values):
        return [(held, given)]
    swaps, kinds = [], [value.kind for value in new.values]
    for value in new.values:
        former = [one.span for one in old.values if one.kind == value.kind]
        if value.span == given or kinds.count(value.kind) > 1:
            continue
        if len(former) == 1 and (former[0].end <= held.start or former[0].start >= held.end):
            swaps.append((former[0], value.span))
        elif not former and new.text[given.end : value.span.start] in ("", " ", " at ") and value.span > given:
            given = Span(given.start, value.span.end)
    return [*swaps, (held, given)]


def _spliced(text: str, span: Span, replacement: str) -> str:
    return text[: span.start] + replacement + text[span.end :]


def _stands_alone(clause: Clause, later: Claim) -> bool:
    """Whether a clause is a fact in its own right, which the later statement does not speak to."""
    taken = {slot.name for own in later.clauses for slot in own.slots}
    if clause.slots:
        return not taken & {slot.name for slot in clause.slots}
    cues = cues_for(clause.text)
    return bool(clause.topic and (cues.opener.search(clause.text) or cues.bare_predicate.match(clause.text)))


def _rest_of_list(old: Clause, new: Clause) -> str:
    """What is left of "I like tea and coffee" once the speaker has gone off coffee."""
    verbs = [match.end() for pattern in meanings.STANCES.values() if (match := pattern.search(old.text))]
    if not verbs:
        return ""
    head, items = old.written[: max(verbs)], _LIST_JOINT.split(old.written[max(verbs) :].strip(_CLOSING))
    gone = set(new.topic[0])
    left = [item for item in items if not gone <= {word for phrase in Claim(item).clauses[:1] for word in phrase.frame}]
    if not 0 < len(left) < len(items):
        return ""
    return head + "和".join(left) if is_chinese(fold(head)) else f"{head} {' and '.join(left)}"
