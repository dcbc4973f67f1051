"""Cuts a message into statements: runs of clauses that stand or fall together."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from memories.conversations.extraction.cues import Cues, cues_for, is_chinese
from memories.text.folding import fold
from memories.text.sentences import Span, split_clauses, split_sentences

_GAP = re.compile(r"[\s,:;.!。、*•>#-]*(?:\d{1,2}[.)、](?!\d)\s*)?")
_AND = re.compile(" (?:and|but) ")
# The first half of "my sister and I".
_JOINT_SUBJECT = re.compile(r"(?:my|our) [\w'-]+")
_CODE = re.compile(r"```.*?(?:```|\Z)|^>[^\n]*", re.DOTALL | re.MULTILINE)
_MAX_LEAD_INS = 6


@dataclass(frozen=True, slots=True)
class Statement:
    """`span` includes lead-ins such as "by the way"; `body` does not. `prefix` is a subject carried from before."""

    span: Span
    body: Span
    cues: Cues
    prefix: str = ""
    corrects: bool = False
    # The speaker asked for it to be remembered.
    stressed: bool = False

    def text(self, message: str) -> str:
        return self.prefix + self.body.of(message)

    def through(self, end: int) -> "Statement":
        return replace(self, span=Span(self.span.start, end), body=Span(self.body.start, end))


def split_statements(text: str) -> list[Statement]:
    """The statements of a message in order. Code blocks and quoted replies hold none."""
    visible = _CODE.sub(lambda match: "\n" * len(match[0]), text)
    folded = fold(visible)
    statements: list[Statement] = []
    for sentence in split_sentences(visible):
        cues = cues_for(sentence.of(folded))
        for statement in _in_sentence(visible, folded, sentence, cues):
            before = statements[-1] if statements else None
            if before and _only_announces(before):
                statements[-1] = _announced(before, statement)
            elif before and _only_denies(folded, before, statement):
                statements[-1] = before.through(statement.span.end)
            else:
                statements.append(statement)
    return statements


def _only_announces(statement: Statement) -> bool:
    """Whether it is no more than "I changed my mind." or "Remember this:", which is about what follows."""
    return statement.body.start == statement.body.end and (statement.corrects or statement.stressed)


def _announced(lead: Statement, statement: Statement) -> Statement:
    return replace(
        statement,
        span=Span(lead.span.start, statement.span.end),
        corrects=lead.corrects or statement.corrects,
        stressed=lead.stressed or statement.stressed,
    )


def _only_denies(folded: str, before: Statement, statement: Statement) -> bool:
    """Whether a sentence is a trailing "Not 80." to the one before."""
    body = statement.body.of(folded)
    return len(body) < 24 and body.startswith(("not ", "不是")) and statement.span.start - before.span.end < 2


def _in_sentence(text: str, folded: str, sentence: Span, cues: Cues) -> Iterator[Statement]:
    current: Statement | None = None
    waiting = False
    for clause in _clauses(text, folded, sentence, cues):
        fresh = _without_lead_ins(folded, clause, cues)
        body = fresh.body.of(folded)
        if current is None:
            current = fresh
        elif current.body.start == current.body.end:
            current = _announced(current, fresh)
        elif not waiting and _opens(body, cues) and _is_whole(current.body.of(folded)):
            yield current
            current = replace(fresh, prefix=_carried(current.text(text), body, cues))
        else:
            current = current.through(clause.end)
        waiting = current.body.start == fresh.body.start and _leads_on(body, cues)
    if current:
        yield current


def _clauses(text: str, folded: str, sentence: Span, cues: Cues) -> Iterator[Span]:
    """The sentence's clauses, also cut before a second verb of the same subject ("...and work at Acme")."""
    for clause in split_clauses(text, sentence):
        start = clause.start
        if cues.person.match(_without_lead_ins(folded, clause, cues).body.of(folded)):
            for joint in _AND.finditer(folded, clause.start, clause.end):
                rest = folded[joint.end() : min(clause.end, joint.end() + 60)]
                if joint.start() > start and _is_bare(rest, cues) and folded.count(" ", start, joint.start()) > 1:
                    yield Span(start, joint.start())
                    start = joint.end()
        yield Span(start, clause.end)


def _without_lead_ins(folded: str, clause: Span, cues: Cues) -> Statement:
    start, corrects, stressed = _past_gap(folded, clause.start, clause.end), False, False
    for _ in range(_MAX_LEAD_INS):
        # Lead-ins look at the punctuation that follows them, which may lie just outside the clause.
        ahead = folded[start : min(clause.end + 1, start + 60)]
        if match := cues.correction.match(ahead):
            corrects = True
        elif match := cues.remember.match(ahead):
            stressed = True
        elif not (match := cues.filler.match(ahead)):
            break
        start = _past_gap(folded, min(start + match.end(), clause.end), clause.end)
    return Statement(clause, Span(start, clause.end), cues, corrects=corrects, stressed=stressed)


def _past_gap(folded: str, start: int, end: int) -> int:
    gap = _GAP.match(folded, start, end)
    return gap.end() if gap else start


def _is_bare(body: str, cues: Cues) -> bool:
    """Whether a clause is a predicate with no subject. An English verb alone is more likely a noun in a list."""
    match = cues.bare_predicate.match(body)
    return bool(match) and (is_chinese(body) or " " in body)


def _opens(body: str, cues: Cues) -> bool:
    if cues.pronoun.match(body) or not _is_whole(body):
        return False
    return bool(cues.opener.search(body)) or _is_bare(body, cues)


def _leads_on(body: str, cues: Cues) -> bool:
    """Whether the first clause of a statement needs the next: a condition, a time, or the first half of a denial."""
    if cues.subordinate.search(body):
        return not (cues.personal.search(body) and cues.past.search(body) and not cues.hypothetical.search(body))
    return body.startswith(("不是", "not ")) or "不叫" in body


def _is_whole(body: str) -> bool:
    if any(body.count(opening) > body.count(closing) for opening, closing in ("()", "《》", "“”")):
        return False
    return len(body) > 2 if is_chinese(body) else " " in body and not _JOINT_SUBJECT.fullmatch(body)


def _carried(before: str, body: str, cues: Cues) -> str:
    """The words that a clause needs from the statement before it in order to stand alone."""
    chinese, folded = is_chinese(before), fold(before)
    if cues.attribute.match(body) and (topic := cues.topic.search(folded)):
        return before[topic.start() : topic.end()] + ("的" if chinese else ": ")
    if _is_bare(body, cues) and (person := cues.person.match(folded)):
        return before[: person.end()] + ("" if chinese else " ")
    return ""
