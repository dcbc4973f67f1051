"""What else the judge of requests is taught: which clauses a request means, and which sentences give a fact away."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from random import Random

import torch
from torch import Tensor
from torch.nn import functional

from memories.providers.judges.asking import ECHO_SCORE, MEANT_SCORE
from memories.providers.judges.rows import Parts, cued_rows
from memories.providers.judges.vocabulary import Vocabulary
from memories.text.sentences import Span, split_clauses, split_sentences
from memories.text.topics import is_chinese
from training.examples import read_topics
from training.fitting import Lesson
from training.model import pooled
from training.references import Chat, Turn, read_chats

# So often a request has no answer yet, another chat's turn is among the rivals, and a turn of its own is left out.
UNANSWERED, STRANGER, LEFT_OUT = 0.4, 0.4, 0.12
# A topic's name is set against so many statements.
STATEMENTS = 4


def reference_lessons(vocabulary: Vocabulary, random: Random) -> list[Lesson]:
    """One epoch's."""
    chats, lessons = list(read_chats()), list(_named(vocabulary, random))
    for place, chat in enumerate(chats):
        # Neighbouring chats have one writer and one language.
        near = [other for other in chats[max(place - 20, 0) : place + 20] if other is not chat]
        lessons += (*_meant(chat, near, vocabulary, random), *_echoed(chat, vocabulary, random))
    return lessons


def _meant(chat: Chat, near: Sequence[Chat], vocabulary: Vocabulary, random: Random) -> Iterator[Lesson]:
    for request in chat.requests:
        turns = [turn for turn in chat.said if random.random() > LEFT_OUT] or chat.said
        if random.random() < STRANGER:
            turns = [Turn(random.choice(random.choice(near).said).text, []), *turns]
        parts = [Parts(one.text, split_clauses(one.text), one is chat.said[-1], one is chat.said[0]) for one in turns]
        rights = [within(own.spans, turn.spans_of(request.facts)) for own, turn in zip(parts, turns, strict=True)]
        answer = request.answer * (random.random() > UNANSWERED and "0" not in request.facts)
        yield from _lessons(vocabulary, request.text, answer, parts, rights, MEANT_SCORE)


def _echoed(chat: Chat, vocabulary: Vocabulary, random: Random) -> Iterator[Lesson]:
    if not chat.replies:
        return
    for fact in sorted({fact for turn in chat.said for told, _ in turn.marks for fact in told}):
        stated = " ".join(span.of(turn.text) for turn in chat.said for span in turn.spans_of({fact}))
        replies = random.sample(chat.replies, len(chat.replies))
        parts = [Parts(reply.text, split_sentences(reply.text)) for reply in replies]
        rights = [within(own.spans, reply.spans_of({fact})) for own, reply in zip(parts, replies, strict=True)]
        yield from _lessons(vocabulary, stated, "", parts, rights, ECHO_SCORE)


def _named(vocabulary: Vocabulary, random: Random) -> Iterator[Lesson]:
    topics = list(read_topics())
    for topic in topics:
        for name in random.sample(topic.names, len(topic.names) // 2):
            chinese = is_chinese(name)
            others = [text for one in topics if one.group != topic.group for text in one.statements]
            own, wrong = ([one for one in texts if is_chinese(one) == chinese] for texts in (topic.statements, others))
            texts = [*random.sample(own, min(len(own), 1)), *random.sample(wrong, STATEMENTS - 1)]
            random.shuffle(texts)
            cue = random.choice(
                ["{}", "我的{}", "把{}忘掉"] if chinese else ["{}", "my {}", "the user's {}", "forget my {}"]
            ).format(name)
            parts = [Parts(text, [Span(0, len(text))], text is texts[-1]) for text in texts]
            yield from _lessons(vocabulary, cue, "", parts, [[text in own] for text in texts], MEANT_SCORE)


def within(spans: Sequence[Span], marked: Sequence[Span]) -> list[bool]:
    """A part is marked if it holds half of a mark, or a mark holds half of it."""
    return [
        any(
            2 * (min(span.end, end) - max(span.start, start)) >= min(span.end - span.start, end - start)
            for start, end in marked
        )
        for span in spans
    ]


def _lessons(
    vocabulary: Vocabulary, cue: str, answer: str, parts: Sequence[Parts], rights: Sequence[list[bool]], score: int
) -> Iterator[Lesson]:
    marks = (right for own in rights for right in own)
    for row in cued_rows(vocabulary, cue, answer, parts):
        places = [place for _, place in row.clauses]
        yield Lesson(row.ids, partial(_loss, places, torch.tensor(list(islice(marks, len(places)))), score))


def _loss(places: Sequence[slice], rights: Tensor, score: int, tokens: Tensor) -> Tensor:
    """Each part is judged for itself, and the right ones must also stand above the rest."""
    scores = torch.stack([pooled(tokens[place])[score] for place in places])
    each = functional.binary_cross_entropy_with_logits(scores, rights.float(), reduction="sum")
    return 0.5 * each + (scores.logsumexp(0) - scores[rights].logsumexp(0) if rights.any() else 0)
