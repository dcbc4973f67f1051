"""Teaches the judge of requests how much a request takes: one matter, a conversation, or everything."""

from collections.abc import Iterator, Sequence
from functools import partial
from random import Random

import torch
from torch import Tensor

from memories.providers.judges.asking import MEANT_SCORE
from memories.providers.judges.rows import BREADTHS, Breadth, cued_rows
from memories.providers.judges.vocabulary import Vocabulary
from training.fitting import Lesson
from training.model import missed, pooled
from training.reference_lessons import UNANSWERED
from training.references import all_scoped, read_chats
from training.request_lessons import asking_lesson
from training.scopes import read_breadths

# An epoch also takes so many of each: the chats' requests, which are for one matter, look-alikes, and plain turns.
NARROW, LOOK_ALIKES, PLAIN = 1500, 400, 300


def breadth_lessons(vocabulary: Vocabulary, random: Random) -> Iterator[Lesson]:
    """One epoch's."""
    own, scoped = list(read_breadths()), all_scoped()
    narrow = [("one", one.text, one.answer) for one in scoped if one.scope in ("earlier", "here", "next")]
    alike = [("none", one.text, one.answer) for one in scoped if one.scope == "none"]
    plain = [("none", turn.text, "") for chat in read_chats() for turn in chat.said]
    lines = [(one.scope, one.text, one.answer) for one in own]
    for others, count in ((narrow, NARROW), (alike, LOOK_ALIKES), (plain, PLAIN)):
        lines += random.sample(others, min(count, len(others)))
    for breadth, text, answer in lines:
        # The question for a recital is judged with no answer.
        given = answer * (random.random() > UNANSWERED and breadth != "recite")
        row = cued_rows(vocabulary, text, given, [BREADTHS])[0]
        yield Lesson(row.ids, partial(_loss, [place for _, place in row.clauses], Breadth._fields.index(breadth)))
    for one in own:
        yield asking_lesson(one.label, one.text, one.asking, vocabulary, one.answer * (random.random() > UNANSWERED))


def _loss(places: Sequence[slice], right: int, tokens: Tensor) -> Tensor:
    return missed(torch.stack([pooled(tokens[place])[MEANT_SCORE] for place in places]), [right])
