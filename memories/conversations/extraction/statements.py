"""Cuts a message into statements, which stand or fall as one, by what the sentence judge made of its clauses."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace

from memories.conversations.extraction.candidates import MAX_STATEMENT_LENGTH
from memories.providers.judges import LASTING, Label, Reading, Verdict
from memories.text.folding import fold
from memories.text.sentences import Span, split_sentences
from memories.text.tokens import plain_words

# The chances at which a clause is kept, is left off the end of one that is kept, and begins a statement of its own.
KEEP, IDLE, ALONE = 0.74, 0.25, 0.55
# To miss an allergy, or who somebody is, costs more than to keep a figure of speech.
KEEP_BY_KIND = {Label.HEALTH: 0.4, Label.IDENTITY: 0.6}
# A sentence that is less likely than this to stand alone goes with the one before.
LEANING = 0.2
# A sentence that is this likely to be somebody else's words, or make-believe, has no clause worth keeping.
FRAMED = 0.8
# A clause that is less surely a fact than this is not made a statement of its own.
SURE = 0.85
ASKED = 0.5
FRAMES = (Label.PASTED, Label.ROLEPLAY, Label.HYPOTHETICAL)
# These kinds go into every context, so a guess is not enough for them.
STANDING = {Label.INSTRUCTION: 0.45, Label.IDENTITY: 0.5, Label.HEALTH: 0.2}
ASIDES = (Label.QUESTION, Label.REQUEST, Label.SMALL_TALK, Label.MOOD, Label.IMPERSONAL)
REQUESTS = (Label.FORGET, Label.OFF_RECORD)
_OWN_SUBJECT = re.compile(r" ?(?:and|but) (?:i|my|we|our)\b|我")
_PRONOUN = re.compile(r"(?:he|she|they|his|her|their)\b|[他她它]")
# An order to remember, which is obeyed whatever the judge thinks of the matter.
_REMEMBER = re.compile(
    r"(?:please )?(?:remember|note|keep in mind)(?: that |(?: this)?: ?)|(?:请|帮我)?(?:记住|记一下|记下来?)[,: ]+"
)


@dataclass(frozen=True, slots=True)
class Statement:
    span: Span
    label: Label
    verdict: Verdict
    # Whether it begins with "Remember that".
    order: bool = False
    # The length of what it begins with and a memory does without: that order, or "By the way,".
    lead_in: int = 0

    @property
    def kept(self) -> bool:
        return self.label in LASTING


def split_statements(text: str, reading: Reading) -> list[Statement]:
    statements: list[Statement] = []
    starts = [clause.start for clause, _ in reading.clauses]
    for sentence in split_sentences(text):
        own = Reading(reading.clauses[bisect_left(starts, sentence.start) : bisect_left(starts, sentence.end)])
        for statement in _in_sentence(text, sentence, own):
            if statements and _goes_on(text, statements[-1], statement):
                statements[-1] = replace(statements[-1], span=Span(statements[-1].span.start, statement.span.end))
            else:
                statements.append(statement)
    return statements


def likeliest(verdict: Verdict, *, kept: bool) -> Label:
    labels = (label for label in Label if (label in LASTING) == kept)
    return max((one for one in labels if verdict.chances[one] >= STANDING.get(one, 0)), key=verdict.chances.__getitem__)


def _in_sentence(text: str, sentence: Span, reading: Reading) -> Iterator[Statement]:
    """A fact is often one clause of a question, so each clause is weighed by itself."""
    whole, clauses = reading.of(), [(span, reading.of(span)) for span, _ in reading.clauses]
    order = _REMEMBER.match(fold(sentence.of(text)))
    if sum(whole.chances[label] for label in REQUESTS) >= ASKED and not order:
        yield Statement(sentence, max(REQUESTS, key=whole.chances.__getitem__), whole)
    elif sum(whole.chances[label] for label in FRAMES) < FRAMED and any(_is_kept(one) for _, one in clauses):
        for run, kept in _runs(text, clauses):
            span = _trimmed(text, Span(run[0][0].start, run[-1][0].end))
            # An aside in a statement does not decide its kind.
            verdict = max((reading.of(span), *(one for _, one in run)), key=_weight) if kept else reading.of(span)
            opening, first = next((pair for pair in run if not _is_greeting(pair[1])), run[0])
            ordered = order.end() if order and span.start == sentence.start and order.end() < len(span.of(text)) else 0
            lead_in = max(ordered, opening.start - span.start)
            label = likeliest(verdict, kept=kept)
            yield Statement(span, label, replace(verdict, alone=first.alone), bool(ordered), lead_in)
    elif order and order.end() < len(sentence.of(text)) and not sentence.of(text).endswith(("?", "？")):
        yield Statement(sentence, likeliest(whole, kept=True), whole, True, order.end())
    else:
        yield Statement(sentence, likeliest(whole, kept=whole.lasting >= KEEP), whole)


Run = list[tuple[Span, Verdict]]


def _runs(text: str, clauses: Run) -> Iterator[tuple[Run, bool]]:
    """Each statement's clauses, and whether it is kept. A question that follows one is set apart."""
    runs: list[Run] = [[]]
    for span, verdict in clauses:
        if _begins_another(text, runs[-1], span, verdict):
            runs.append([])
        runs[-1].append((span, verdict))
    for run in runs:
        last = max(at for at, (_, one) in enumerate(run) if one.lasting > IDLE or one.label not in ASIDES) + 1
        yield from (part for part in ((run[:last], True), (run[last:], False)) if part[0])


def _is_greeting(verdict: Verdict) -> bool:
    return verdict.lasting <= IDLE and verdict.label is Label.SMALL_TALK


def _is_kept(verdict: Verdict) -> bool:
    return verdict.lasting >= KEEP_BY_KIND.get(verdict.label, KEEP)


def _begins_another(text: str, run: Run, span: Span, clause: Verdict) -> bool:
    facts = any(one.lasting >= KEEP for _, one in run)
    # "My sister" and "I run a bakery" are not two statements.
    if not facts or clause.lasting < KEEP or len(plain_words(text[run[0][0].start : run[-1][0].end])) < 3:
        return False
    return bool(_OWN_SUBJECT.match(fold(span.of(text)))) or (clause.lasting >= SURE and clause.alone >= ALONE)


def _weight(verdict: Verdict) -> float:
    """To miss a matter of health costs the most."""
    return verdict.lasting + verdict.chances[Label.HEALTH]


def _goes_on(text: str, before: Statement, statement: Statement) -> bool:
    """Whether a statement means little without the one before: a fault's fix, or "Her name is Biscuit."."""
    leans = statement.verdict.alone < LEANING or _PRONOUN.match(fold(statement.span.of(text)))
    if not (before.kept and statement.kept and leans) or statement.order:
        return False
    fits = statement.span.end - before.span.start <= MAX_STATEMENT_LENGTH
    return fits and "\n" not in text[before.span.end : statement.span.start]


def _trimmed(text: str, span: Span) -> Span:
    said = span.of(text)
    start = span.end - len(said.lstrip())
    return Span(start, max(span.start + len(said.rstrip(" ,;，；、—–-")), start + 1))
