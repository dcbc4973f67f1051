"""Lays text out as the judges read it. Training uses the same layout."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import NamedTuple

from memories.providers.judges.network import MAX_TOKENS
from memories.providers.judges.vocabulary import BREAK, START, Vocabulary
from memories.text.sentences import Span, split_sentences

PREVIOUS_TOKENS = 32
# A long message leans less on the line before, which would be a third of the cost of reading it.
LONG, BEFORE_LONG = 100, 14
# A row takes no further sentence past this length. Attention costs more in a longer one, and gains little.
FULL_ROW = 80
SENTENCE_TOKENS = MAX_TOKENS - PREVIOUS_TOKENS - 3
STATEMENT_TOKENS = (MAX_TOKENS - 3) // 2
CUE_TOKENS, ANSWER_TOKENS = 46, 18
# Where a clause may end. Whether a new statement begins there is for the judge to say.
_JOINT = re.compile(
    r"(?:,(?!\d{3})|[，;；—]|(?<=[ぁ-ん])、| [-–](?= )|(?<![,;])(?= (?:and|but|et|mais|und|aber|y|pero) ))+"
    r"|(?<=[一-鿿]{2})(?= [一-鿿]{2})"
)


class Utterance(NamedTuple):
    """A message, or a sentence, with the line that was said before it."""

    text: str
    previous: str = ""


class Scope(NamedTuple):
    """The chances that a request is about what was said earlier, its own message, the next one, or the whole chat."""

    earlier: float
    here: float
    next: float
    chat: float


class Breadth(NamedTuple):
    """The chances of each thing that a message may ask to have forgotten."""

    one: float
    chat: float
    all: float
    day: float
    """An earlier conversation."""
    listed: float
    """What the assistant has just recited about the user."""
    raised: float
    """What the assistant has just brought up."""
    none: float
    recite: float
    """Nothing: it asks what is remembered."""


class Parts(NamedTuple):
    """A message, cut into its clauses or its sentences. It may be its speaker's `latest` in the chat, and `first`."""

    text: str
    spans: Sequence[Span]
    latest: bool = False
    first: bool = False

    @classmethod
    def of(cls, texts: Sequence[str], latest: bool = False, first: bool = False) -> "Parts":
        edges = pairwise(accumulate(map(len, texts), initial=0))
        return cls("".join(texts), [Span(*own) for own in edges], latest, first)


_BREADTHS = ("one thing", "this chat", "everything", "yesterday", "that list", "your remark", "nothing", "tell me")
BREADTHS = Parts.of([f"{words} |" for words in _BREADTHS])


@dataclass
class Row:
    ids: list[int]
    # For each clause, where it lies in the utterance, and where in the row.
    clauses: list[tuple[Span, slice]] = field(default_factory=list)


def utterance_rows(vocabulary: Vocabulary, utterance: Utterance) -> list[Row]:
    """Sentences are read together, so that each is seen beside its neighbours at no further cost."""
    text, rows = utterance.text, [_opened(vocabulary, utterance.previous, len(utterance.text) > LONG)]
    lead_in, end = "", 0
    for sentence in split_sentences(text):
        clauses = _clause_ids(vocabulary, text, sentence)
        if rows[-1].clauses and len(rows[-1].ids) + sum(len(ids) for _, ids in clauses) > FULL_ROW:
            rows.append(_opened(vocabulary, lead_in))
        elif rows[-1].clauses and "\n" in text[end : sentence.start]:
            rows[-1].ids.append(BREAK)
        for span, ids in clauses:
            if len(rows[-1].ids) + len(ids) >= MAX_TOKENS:
                rows.append(_opened(vocabulary, lead_in))
            row = rows[-1]
            row.clauses.append((span, slice(len(row.ids), len(row.ids) + len(ids))))
            row.ids += ids
        # "Translate this:" says what all that follows is, however long.
        lead_in, end = sentence.of(text) if sentence.of(text).endswith((":", "：")) else lead_in, sentence.end
    return [Row([*row.ids, BREAK], row.clauses) for row in rows if row.clauses]


def answered_rows(vocabulary: Vocabulary, text: str, answer: str) -> list[Row]:
    """A message that may ask to forget. Each row ends with the start of the assistant's answer, if there is one."""
    answered = vocabulary.ids(f" | {answer}")[:ANSWER_TOKENS] if answer else []
    return [Row([*row.ids, *answered][:MAX_TOKENS], row.clauses) for row in utterance_rows(vocabulary, Utterance(text))]


def pair_row(vocabulary: Vocabulary, old: str, new: str) -> list[int]:
    """The new statement is first, as the premise that the base model was taught to set a claim against."""
    first, second = (vocabulary.ids(f" {text.strip()}")[:STATEMENT_TOKENS] for text in (new, old))
    return [START, *first, BREAK, *second, BREAK]


def cued_rows(vocabulary: Vocabulary, cue: str, answer: str, messages: Sequence[Parts]) -> list[Row]:
    """Each row opens with a request and its answer, or with a fact. The messages follow, so that they are rivals."""
    answered = vocabulary.ids(f" | {answer}")[:ANSWER_TOKENS] if answer else []
    opening = [START, *vocabulary.ids(f" {cue.strip()}")[:CUE_TOKENS], *answered]
    rows = [Row([*opening])]
    for text, spans, latest, first in messages:
        ends = [*(span.start for span in spans[1:]), *(span.end for span in spans[-1:])]
        parts = [vocabulary.ids(f" {text[span.start : end].strip()}") for span, end in zip(spans, ends, strict=True)]
        joint = [BREAK, *vocabulary.ids(" 1." * first + " >" * latest)]
        if rows[-1].clauses and len(rows[-1].ids) + len(joint) + sum(map(len, parts)) >= MAX_TOKENS:
            rows.append(Row([*opening]))
        rows[-1].ids += joint
        for span, part in zip(spans, parts, strict=True):
            ids = part[: MAX_TOKENS - len(opening) - len(joint) - 1] or [BREAK]
            if len(rows[-1].ids) + len(ids) >= MAX_TOKENS:
                rows.append(Row([*opening, *joint]))
            row = rows[-1]
            row.clauses.append((span, slice(len(row.ids), len(row.ids) + len(ids))))
            row.ids += ids
    return [Row([*row.ids, BREAK], row.clauses) for row in rows if row.clauses]


def scoped(clauses: Sequence[str]) -> Parts:
    """The clauses of a request's own message, after a word for each of the things that it may be about."""
    return Parts.of([*(f"{name} |" for name in Scope._fields), *clauses])


def _opened(vocabulary: Vocabulary, previous: str, briefly: bool = False) -> Row:
    most = BEFORE_LONG if briefly else PREVIOUS_TOKENS
    ids = vocabulary.ids(f" {previous.strip()[-400:]}")[-most:] if previous.strip() else []
    return Row([START, *ids, BREAK] if ids else [START])


def _clause_ids(vocabulary: Vocabulary, text: str, sentence: Span) -> list[tuple[Span, list[int]]]:
    """A clause keeps the comma after it and the conjunction before it, so that nothing of the sentence is left out."""
    ends = sorted({*(joint.end() for joint in _JOINT.finditer(text, *sentence)), sentence.end} - {sentence.start})
    spans = [Span(start, end) for start, end in zip([sentence.start, *ends], ends, strict=False)]
    found = [(span, vocabulary.ids(" " * (span.start == sentence.start) + span.of(text))) for span in spans]
    return [(span, ids[:SENTENCE_TOKENS]) for span, ids in found if ids]
