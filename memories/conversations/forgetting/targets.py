"""Which of a person's statements a topic such as "my ex" or "the money from my aunt" means."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from uuid import UUID

import numpy as np

from memories.text.folding import fold
from memories.text.key_words import key_words
from memories.text.patterns import cue
from memories.text.sentences import Span, split_clauses, split_sentences
from memories.text.tokens import terms
from memories.visibility.meaning import Meaning

# A statement's score is its likeness to the topic, plus this much for having all of the topic's words.
WORDS = 0.45
# The turn just before the request is the likeliest to be meant.
LATEST = 0.08
# The best must score this. Others go with it if they are this near, or as good as any best need be.
LEAST, NEAR_BEST, SURE = 0.22, 0.88, 0.75
LEAST_IF_SURE = 0.45
# A neighbouring clause goes with a chosen one if it is this like it.
BELONGS = 0.4
MAX_CLAUSES = 40

_LEANS = cue("^(?:and |but |so )?(?:he|she|it|they|his|her|their|which|because|since)|^(?:[他她它]|对象|因为|所以)")


@dataclass(frozen=True)
class Candidate:
    """A clause of a message, or all of a memory."""

    id: UUID
    text: str
    span: Span | None = None
    sentence: int = 0
    latest: bool = False


def clauses_of(message_id: UUID, visible: str, *, latest: bool = False) -> list[Candidate]:
    return [
        Candidate(message_id, span.of(visible), span, number, latest)
        for number, sentence in enumerate(split_sentences(visible))
        for span in split_clauses(visible, sentence)
    ][:MAX_CLAUSES]


def meant(
    topics: Sequence[str],
    candidates: Sequence[Candidate],
    meaning: Meaning,
    spared: Sequence[str] = (),
    *,
    sure: bool = False,
) -> list[Candidate]:
    """`spared` are topics that the same request says to keep. `sure` is for words that may not be a topic at all."""
    worded = [one for one in candidates if key_words(one.text)]
    if not worded:
        return []
    sparing = np.max([_scores(topic, worded, meaning) for topic in spared], axis=0) if spared else np.zeros(len(worded))
    chosen: dict[Candidate, None] = {}
    for topic in topics:
        scores = _scores(topic, worded, meaning)
        scores[sparing > np.maximum(scores, LEAST)] = 0
        best = float(scores.max())
        if best >= (LEAST_IF_SURE if sure else LEAST):
            chosen |= dict.fromkeys(
                one
                for one, score in zip(worded, scores, strict=True)
                if score >= min(best * NEAR_BEST, max(SURE, best - 0.25))
            )
    kept = {one for one, score in zip(worded, sparing, strict=True) if score >= max(SURE / 2, sparing.max())}
    return [*chosen, *_belonging(chosen, [one for one in candidates if one not in kept], meaning)]


def _scores(topic: str, candidates: Sequence[Candidate], meaning: Meaning) -> np.ndarray:
    held = [set(terms(one.text)) | key_words(one.text) for one in candidates]
    # A word counts for more the fewer statements have it, and one that none has counts a little against all.
    counts = {word: sum(word in words for words in held) for word in key_words(topic)}
    weights = {word: count**-0.5 if count else 0.35 for word, count in counts.items()}
    shares = np.array([sum(weight for word, weight in weights.items() if word in words) for words in held])
    shares = shares / (sum(weights.values()) or 1)
    rows = meaning.of([topic, *(one.text for one in candidates)])
    if rows is None:
        return np.where(shares >= 0.5, shares, 0)
    return rows[1:] @ rows[0] + WORDS * shares + LATEST * np.array([one.latest for one in candidates])


def _belonging(chosen: Collection[Candidate], candidates: Sequence[Candidate], meaning: Meaning) -> list[Candidate]:
    """The clauses beside the chosen ones that go on about the same thing, and say nothing alone."""
    taken = list(chosen)
    for one in candidates:
        beside = [other for other in taken if other.id == one.id and other.span and one.span]
        if one in taken or not beside:
            continue
        same_sentence = [other for other in beside if other.sentence == one.sentence]
        follows = any(other.span and one.span and 0 <= one.span.start - other.span.end <= 6 for other in beside)
        words = key_words(one.text)
        rows = meaning.of([one.text, *(other.text for other in same_sentence)])
        alike = rows is not None and same_sentence and (rows[1:] @ rows[0]).max() >= BELONGS
        if alike or (follows and _LEANS.match(fold(one.text))) or (same_sentence and all(map(str.isdecimal, words))):
            taken.append(one)
    return taken[len(chosen) :]
