"""Which of a person's statements a topic such as "my ex" or "the money from my aunt" means.

The figures were set on the development half of `benchmarks/forgetting`.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from uuid import UUID

import numpy as np

from memories.store.vectors import Floats
from memories.text.folding import fold
from memories.text.key_words import is_code, key_words
from memories.text.patterns import cue
from memories.text.sentences import Span, split_clauses, split_sentences
from memories.text.tokens import terms
from memories.visibility.meaning import Meaning

# A statement scores its likeness to the topic; and more for having the topic's words, for being in the turn just
# before the request, and for having been worth a memory. The assistant's answer counts for a part of its own score.
WORDS, LATEST, REMEMBERED, ANSWER = 0.45, 0.08, 0.12, 0.5
# The best must score this, or more if the words may be no topic at all.
LEAST, LEAST_IF_VAGUE = 0.34, 0.62
# Others go with the best if they are this near to it, or have all of the topic's words and are like it.
NEAR_BEST, LIKE = 0.92, 0.25
MAX_CLAUSES = 40

_LEANS = cue("^(?:and |but |so )?(?:he|she|it|they|his|her|their|which|because|since)|^(?:[他她它]|因为|所以)")
_STANDS_ALONE = cue("^(?:and |but |also |oh )*(?:i|my|we|our|also|btw)|^(?:我|另外|还有|对了|现在)")


@dataclass(frozen=True)
class Wanted:
    """`spared` are topics that the same request says to keep. `answer` is what the assistant said it would forget."""

    topics: Sequence[str]
    spared: Sequence[str] = ()
    answer: str = ""
    vague: bool = False


@dataclass(frozen=True)
class Candidate:
    """A clause of a message, with the memory that was drawn from it; or, with no span, all of a memory."""

    id: UUID
    text: str
    span: Span | None = None
    sentence: int = 0
    memory_id: UUID | None = None
    latest: bool = False


def clauses_of(message_id: UUID, text: str, drawn: Mapping[Span, UUID], *, latest: bool = False) -> list[Candidate]:
    """A clause is split further where one memory's passage ends and another's begins."""
    found = []
    for number, sentence in enumerate(split_sentences(text)):
        for clause in split_clauses(text, sentence):
            inner = sorted(span.start for span in drawn if clause.start < span.start < clause.end)
            for span in map(Span._make, pairwise([clause.start, *inner, clause.end])):
                own = (memory_id for other, memory_id in drawn.items() if other.start < span.end <= other.end + 2)
                found.append(Candidate(message_id, span.of(text), span, number, next(own, None), latest))
    return found[:MAX_CLAUSES]


def meant(wanted: Wanted, candidates: Sequence[Candidate], meaning: Meaning) -> list[Candidate]:
    worded = [one for one in candidates if key_words(one.text)]
    if not worded:
        return []
    prior = np.array([LATEST * one.latest + REMEMBERED * bool(one.memory_id or not one.span) for one in worded])
    if wanted.answer:
        likeness, words = _measured(wanted.answer, worded, meaning)
        prior += ANSWER * np.maximum(likeness + WORDS * np.sqrt(words / WORDS) - LIKE, 0)
    sparing = np.zeros(len(worded))
    for topic in wanted.spared:
        sparing = np.maximum(sparing, np.add(*_measured(topic, worded, meaning)))
    chosen: dict[Candidate, None] = {}
    for topic in wanted.topics:
        likeness, words = _measured(topic, worded, meaning)
        scores = np.where(sparing > np.maximum(likeness + words, LEAST), 0, likeness + words + prior)
        # Each of several topics is another matter.
        scores[[one in chosen for one in worded]] *= 0.6
        if scores.max() >= (LEAST_IF_VAGUE if wanted.vague else LEAST):
            named = (words >= 0.99 * WORDS) & (likeness >= LIKE) & (scores > 0)
            chosen |= dict.fromkeys(worded[at] for at in np.flatnonzero(named | (scores >= NEAR_BEST * scores.max())))
    chosen |= dict.fromkeys(one for one in worded if any(_repeats(one, other) for other in chosen))
    kept = {one for one, score in zip(worded, sparing, strict=True) if score >= max(LEAST, sparing.max())}
    return [*chosen, *_belonging(chosen, [one for one in candidates if one not in kept])]


def _measured(topic: str, candidates: Sequence[Candidate], meaning: Meaning) -> tuple[Floats, Floats]:
    """Each one's likeness to the topic, and what it earns by the topic's words."""
    held = [set(terms(one.text)) | key_words(one.text) for one in candidates]
    # A word counts for more the fewer statements have it, and one that none has counts a little against all.
    counts = {word: sum(word in words for words in held) for word in key_words(topic)}
    weights = {word: count**-0.5 if count else 0.35 for word, count in counts.items()}
    shares = np.array([sum(weights[word] for word in words.intersection(weights)) for words in held], np.float32)
    shares /= sum(weights.values()) or 1
    rows = meaning.of([topic, *(one.text for one in candidates)])
    return LIKE * (shares >= 0.5) if rows is None else rows[1:] @ rows[0], WORDS * shares


def _repeats(candidate: Candidate, chosen: Candidate) -> bool:
    said, words = key_words(chosen.text), key_words(candidate.text)
    return any(map(is_code, said & words)) or (len(said) > 1 and said <= words)


def _belonging(chosen: Collection[Candidate], candidates: Sequence[Candidate]) -> list[Candidate]:
    """The clauses beside the chosen ones that go on about the same thing."""
    taken = list(chosen)
    for one in candidates:
        beside = [
            other for other in taken if other.id == one.id and other.span and abs(other.sentence - one.sentence) < 2
        ]
        if beside and one not in taken and any(_goes_with(one, other) for other in beside):
            taken.append(one)
    return taken[len(chosen) :]


def _goes_with(clause: Candidate, chosen: Candidate) -> bool:
    assert clause.span and chosen.span
    plain, same_sentence = fold(clause.text), clause.sentence == chosen.sentence
    if clause.memory_id and clause.memory_id != chosen.memory_id:
        return False
    if 0 <= clause.span.start - chosen.span.end <= 6 and _LEANS.match(plain):
        return True
    return bool(same_sentence or clause.memory_id) and not _STANDS_ALONE.match(plain)
