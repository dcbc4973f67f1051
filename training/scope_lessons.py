"""Teaches the judge of requests what a request is about, and which clauses of its own message tell of that."""

from collections.abc import Iterator, Sequence
from functools import partial
from random import Random

import torch
from torch import Tensor
from torch.nn import functional

from memories.providers.judges.asking import MEANT_SCORE
from memories.providers.judges.rows import Scope, Utterance, cued_rows, scoped, utterance_rows
from memories.providers.judges.vocabulary import Vocabulary
from memories.text.sentences import Span, split_clauses
from training.fitting import Lesson
from training.model import missed, pooled
from training.reference_lessons import UNANSWERED, within
from training.references import all_scoped, read_chats
from training.request_lessons import asking_lesson

# The share that an epoch takes of the chats' short requests, which are all about something earlier.
TAKEN = 0.2


def scope_lessons(vocabulary: Vocabulary, random: Random) -> Iterator[Lesson]:
    """One epoch's."""

    def lesson(scope: str, request: str, answer: str, clauses: Sequence[str], told: list[bool]) -> Lesson:
        row = cued_rows(vocabulary, request, answer * (random.random() > UNANSWERED), [scoped(clauses)])[0]
        return Lesson(row.ids, partial(_loss, [place for _, place in row.clauses], Scope._fields.index(scope), told))

    for one in all_scoped():
        spans = [span for row in utterance_rows(vocabulary, Utterance(one.text)) for span, _ in row.clauses]
        asking = _marked(spans, one.asking)
        yield asking_lesson(one.label, one.text, asking, vocabulary, one.answer * (random.random() > UNANSWERED))
        if asking:
            request = " ".join(span.of(one.text).strip() for span in asking)
            yield lesson(one.scope, request, one.answer, [span.of(one.text) for span in spans], within(spans, one.told))
    for asked in (request for chat in read_chats() for request in chat.requests if request.answer):
        if len(split_clauses(asked.text)) == 1 and random.random() < TAKEN:
            yield lesson("earlier", asked.text, asked.answer, [asked.text], [False])


def _marked(spans: Sequence[Span], marks: Sequence[Span]) -> list[Span]:
    return [span for span, is_marked in zip(spans, within(spans, marks), strict=True) if is_marked]


def _loss(places: Sequence[slice], scope: int, told: list[bool], tokens: Tensor) -> Tensor:
    scores, first = torch.stack([pooled(tokens[place])[MEANT_SCORE] for place in places]), len(Scope._fields)
    rights = torch.tensor(told[: len(places) - first]).float()
    each = functional.binary_cross_entropy_with_logits(scores[first:], rights, reduction="sum")
    return missed(scores[:first], [scope]) + 0.7 * each
