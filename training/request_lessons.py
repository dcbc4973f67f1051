"""What the judge of requests is taught: ways of asking to forget, alone and amid other talk, and their look-alikes."""

from collections.abc import Sequence
from functools import partial
from random import Random

import torch
from torch import Tensor

from memories.providers.judges.asking import ECHO_SCORE, MEANT_SCORE, judge_asking
from memories.providers.judges.rows import answered_rows
from memories.providers.judges.vocabulary import Vocabulary
from memories.text.sentences import Span
from memories.text.topics import is_chinese
from training.asking import CLASSES, read_asking
from training.examples import read_sentences
from training.fitting import Lesson
from training.model import missed, pooled
from training.references import read_chats

SCORES = ECHO_SCORE + 1
# For each epoch: half of the ordinary sentences that sound most like a request, and some that don't.
HARDEST, PLAIN = 8000, 2500
# And so many ordinary turns, with their answers.
ANSWERED = 400
# So many lines come beside an unrelated statement, and so many are written carelessly.
AMID, CARELESS = 0.3, 0.15
LONGEST = 150
# The share of the lines that an epoch takes.
TAKEN = 0.5


def request_epochs(ordinary: Sequence[str], vocabulary: Vocabulary, random: Random, count: int) -> list[list[Lesson]]:
    own = [one for one in read_sentences() if len(one.text) <= LONGEST]
    statements = [one.text for one in own if one.lasting and one.language in ("en", "zh") and len(one.text) <= 60]
    beside = {chinese: [text for text in statements if is_chinese(text) == chinese] for chinese in (False, True)}
    neither = {*ordinary, *(one.text for one in own if one.labels[0] not in CLASSES)} - {
        text for _, text in read_asking()
    }
    ranked = sorted((text for text in neither if len(text) <= LONGEST), key=lambda text: judge_asking(text).neither)
    near = {chinese: [text for text in ranked if is_chinese(text) == chinese] for chinese in (False, True)}
    chats, epochs = list(read_chats()), []
    exchanges = [
        (turn.text, reply.text) for chat in chats for turn, reply in zip(chat.said, chat.replies, strict=False)
    ]
    requests = [(1, request.text) for chat in chats for request in chat.requests if request.answer]
    for _ in range(count):
        lines = [*read_asking(), *random.sample(requests, len(requests) // 4)]
        lines = random.sample(lines, int(TAKEN * len(lines)))
        lessons = [_lesson(label, text, beside[is_chinese(text)], vocabulary, random) for label, text in lines]
        lessons += (
            asking_lesson(0, text, [], vocabulary, reply) for text, reply in random.choices(exchanges, k=ANSWERED)
        )
        plain = [*random.sample(ranked[:HARDEST], HARDEST // 2), *random.sample(ranked, PLAIN)]
        epochs.append([*lessons, *(_ordinary(text, near[is_chinese(text)], vocabulary, random) for text in plain)])
    return epochs


def _ordinary(line: str, others: Sequence[str], vocabulary: Vocabulary, random: Random) -> Lesson:
    """Often amid other talk, and with an answer, or either would be a sign of a request."""
    before, after, answer = (random.choice(others) * (random.random() < 0.4) for _ in range(3))
    return asking_lesson(0, f"{before} {line} {after}".strip(), [], vocabulary, answer)


def _lesson(label: int, line: str, statements: Sequence[str], vocabulary: Vocabulary, random: Random) -> Lesson:
    before = after = ""
    if random.random() < CARELESS:
        line = line.lower().replace("'", "").rstrip(".。")
    if random.random() < AMID and len(line) <= LONGEST:
        joint = random.choice(["，", "。"] if is_chinese(line) else [", ", ". ", ". "])
        if random.random() < 0.6:
            before = random.choice(statements).rstrip(".。") + joint
        else:
            line, after = line.rstrip(".。") + joint, random.choice(statements)
    return asking_lesson(label, before + line + after, [Span(len(before), len(before + line.rstrip()))], vocabulary)


def asking_lesson(label: int, text: str, asked: Sequence[Span], vocabulary: Vocabulary, answer: str = "") -> Lesson:
    row = answered_rows(vocabulary, text, answer)[0]
    asking = [part for clause, part in row.clauses if label and clause.overlaps(asked)]
    others = [part for _, part in row.clauses if part not in asking]
    marks = [(parts, right) for parts, right in ((asking, label), (others, 0)) if parts]
    return Lesson(row.ids, partial(_loss, marks))


def _loss(marks: Sequence[tuple[list[slice], int]], scores: Tensor) -> Tensor:
    """As in `Hearing.of`, clauses' odds add up. Taking one kind of request for the other is half a mistake."""
    losses = []
    for parts, right in marks:
        clauses = torch.stack([pooled(scores[part])[:MEANT_SCORE] for part in parts])
        own = (clauses - clauses[:, :1]).logsumexp(0) * torch.tensor([0, 1, 1])
        losses.append((missed(own, [right]) + missed(own, [1, 2] if right else [0])) / 2)
    return torch.stack(losses).sum()
