"""Which of a person's statements a topic such as "my ex" or "the money from my aunt" means.

The figures were set on the development scenarios of `benchmarks/forgetting`.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from uuid import UUID

import numpy as np

from memories.conversations.forgetting import wording
from memories.providers.judges import JudgesUnavailable, are_built, judge_meant
from memories.store.vectors import Floats
from memories.text.folding import fold
from memories.text.key_words import is_code, key_words
from memories.text.patterns import cue
from memories.text.sentences import Span, split_clauses, split_sentences
from memories.text.token_count import count_tokens
from memories.text.tokens import terms
from memories.text.topics import OTHER, topic_of
from memories.visibility.meaning import Meaning

# A statement scores its likeness to the topic; and more for having the topic's words, for being in the turn just
# before the request, and for having been worth a memory. The assistant's answer counts for a part of its own score.
WORDS, LATEST, REMEMBERED, ANSWER = 0.45, 0.08, 0.12, 0.5
# A reply often names what its prompt only implied, so it counts for a part too. So does being of the same field.
REPLY, FIELD = 0.5, 0.12
# The judge reads so many of the best. Its chance counts for them above `NEUTRAL`, and against them below.
JUDGED, JUDGE, NEUTRAL = 24, 0.5, 0.5
# The best must score this, or more if the words may be no topic at all.
LEAST, LEAST_IF_VAGUE = 0.42, 0.68
# It may score less if the judge gives it this chance, and several times that of any other.
LEAST_IF_CLEAR, CLEAR_CHANCE, CLEAR_LEAD = 0.25, 0.1, 3
# Others go with the best if they are this near to it, or have all of the topic's words and are like it.
NEAR_BEST, LIKE = 0.92, 0.25
# What scores this for a topic that is to be kept, is kept.
SPARED = 0.34
MAX_CLAUSES = 40
# The embedder finds a clause of so few tokens, such as "well" or 对了, like any topic.
BRIEF = 6

_LEANS = cue("^(?:and |but |so )?(?:he|she|it|they|his|her|their|which|because|since)|^(?:[他她它]|因为|所以)")
_REASON = cue("^because|^因为")
_OWNED = re.compile("^(?:my|the|our) |^我们?的?")
_OF_SOMEBODY = cue("^(?:(?:and|but|so|also|oh|plus),? )*(?:he|she|his|her)|^(?:而且|还有|另外)?[他她](?!们)")


@dataclass(frozen=True)
class Wanted:
    """`spared` are topics that the same request says to keep. `answer` is what the assistant said it would forget."""

    topics: Sequence[str]
    spared: Sequence[str] = ()
    answer: str = ""
    vague: bool = False


@dataclass(frozen=True)
class Candidate:
    """A clause of a message, with the memory that was drawn from it; or, with no span, all of a memory.

    It is `here` if it is of the request's session.
    `field` is its memory's topic, `reply` the start of the assistant's, and `follows` the user's turn before its own.
    """

    id: UUID
    text: str
    span: Span | None = None
    sentence: int = 0
    memory_id: UUID | None = None
    field: str = ""
    latest: bool = False
    here: bool = False
    reply: str = ""
    follows: UUID | None = None


def clauses_of(message_id: UUID, text: str, drawn: Mapping[Span, tuple[UUID, str]]) -> list[Candidate]:
    """A clause is split further where one memory's passage ends and another's begins."""
    found = []
    for number, sentence in enumerate(split_sentences(text)):
        for clause in split_clauses(text, sentence):
            inner = sorted(span.start for span in drawn if clause.start < span.start < clause.end)
            for span in map(Span._make, pairwise([clause.start, *inner, clause.end])):
                own = (memory for other, memory in drawn.items() if other.start < span.end <= other.end + 2)
                found.append(Candidate(message_id, span.of(text), span, number, *next(own, (None, ""))))
    return found[:MAX_CLAUSES]


def meant(wanted: Wanted, candidates: Sequence[Candidate], meaning: Meaning) -> list[Candidate]:
    worded = [one for one in candidates if key_words(one.text)]
    if not worded:
        return []
    texts = [one.text for one in worded]
    prior = np.array(
        [LATEST * (one.latest + one.here / 2) + REMEMBERED * bool(one.memory_id or not one.span) for one in worded]
    )
    if wanted.answer:
        likeness, words = _measured(wanted.answer, texts, meaning)
        prior += ANSWER * np.maximum(likeness + WORDS * np.sqrt(words / WORDS) - LIKE, 0)
    sparing = np.zeros(len(worded))
    for topic in wanted.spared:
        sparing = np.maximum(sparing, np.add(*_measured(topic, texts, meaning)))
    chosen: dict[Candidate, None] = {}
    by_judge, brief = np.zeros(len(worded)), np.array([count_tokens(text) <= BRIEF for text in texts])
    for topic in wanted.topics:
        likeness, words = _measured(topic, texts, meaning)
        own = likeness + words
        scores = np.where(sparing > np.maximum(own, SPARED), 0, own + prior + _hints(topic, worded, meaning))
        chances = _judged(topic, worded, scores)
        by_judge = np.maximum(by_judge, chances)
        # It does not overrule the topic's own words.
        scores += JUDGE * (np.maximum(chances, NEUTRAL * (words > 0)) - NEUTRAL) * (scores != 0)
        scores[brief & (words == 0) & (chances < NEUTRAL)] = 0
        if wording.THEIRS.match(topic) and any(one.here for one in worded):
            scores *= [one.here for one in worded]
        # Each of several topics is another matter.
        scores[[one in chosen for one in worded]] *= 0.6
        if scores.max() >= (LEAST_IF_VAGUE if wanted.vague else LEAST) or _leads_clearly(scores, chances):
            named = (words >= 0.99 * WORDS) & (likeness >= LIKE) & (scores > 0)
            chosen |= dict.fromkeys(worded[at] for at in np.flatnonzero(named | (scores >= NEAR_BEST * scores.max())))
        chosen |= dict.fromkeys(_all_about(topic, chosen, [worded[at] for at in np.flatnonzero(scores)]))
    chosen |= dict.fromkeys(one for one in worded if any(_repeats(one, other) for other in chosen))
    kept = {one for one, score in zip(worded, sparing, strict=True) if score >= max(SPARED, sparing.max())}
    judged = dict(zip(worded, by_judge.tolist(), strict=True))
    return [*chosen, *_belonging(chosen, {one: judged.get(one, NEUTRAL) for one in candidates if one not in kept})]


def _leads_clearly(scores: Floats, chances: Floats) -> bool:
    best = scores.argmax()
    rival = np.delete(chances, best).max(initial=0)
    # With no judge, every chance is `NEUTRAL`.
    return scores[best] >= LEAST_IF_CLEAR and NEUTRAL != chances[best] >= max(CLEAR_CHANCE, CLEAR_LEAD * rival)


def _judged(topic: str, candidates: Sequence[Candidate], scores: Floats) -> Floats:
    """The judge's chance for the best of them, and for what was said with the very best. The rest have none."""
    ranked, chances = np.argsort(-scores), np.zeros_like(scores)
    read = [at for place, at in enumerate(ranked) if place < JUDGED or candidates[at].id == candidates[ranked[0]].id]
    chances[read] = NEUTRAL
    if are_built():
        with suppress(JudgesUnavailable):
            chances[read] = judge_meant(topic, [candidates[at].text for at in read])
    return chances


def _hints(topic: str, candidates: Sequence[Candidate], meaning: Meaning) -> Floats:
    """A question is not meant just because its reply went back to the matter."""
    field, replies = topic_of(topic), [one.reply if one.memory_id else "" for one in candidates]
    by_reply = np.maximum(np.add(*_measured(topic, replies, meaning)), 0) * [bool(reply) for reply in replies]
    return REPLY * by_reply + FIELD * np.array([one.field == field != OTHER for one in candidates])


def _all_about(topic: str, chosen: Collection[Candidate], candidates: Sequence[Candidate]) -> list[Candidate]:
    """A whole field of life means all that is in it. A person means what names them, or goes on about them."""
    if field := wording.field_of(topic):
        # A memory may be of that field for another of its clauses, and then `_belonging` decides.
        found = {one.memory_id for one in chosen if one.memory_id}
        return [
            one
            for one in candidates
            if (field == one.field and one.memory_id not in found)
            or (field == topic_of(one.text) and "?" not in fold(one.text))
        ]
    if not wording.is_person(topic):
        return []
    sentences = {(one.id, one.sentence) for one in chosen}
    said = " ".join(one.text for one in candidates if (one.id, one.sentence) in sentences)
    names, told_in = key_words(" ".join(wording.names_after(topic, said))), {one.id for one in chosen}
    return [
        one
        for one in candidates
        if names & key_words(one.text) or (one.follows in told_in and _OF_SOMEBODY.match(fold(one.text)))
    ]


def _measured(topic: str, texts: Sequence[str], meaning: Meaning) -> tuple[Floats, Floats]:
    """Each one's likeness to the topic, and what it earns by the topic's words."""
    held = [set(terms(text)) | key_words(text) for text in texts]
    # A word counts for more the fewer statements have it, and one that none has counts a little against all.
    counts = {word: sum(word in words for words in held) for word in key_words(topic)}
    weights = {word: count**-0.5 if count else 0.35 for word, count in counts.items()}
    shares = np.array([sum(weights[word] for word in words.intersection(weights)) for words in held], np.float32)
    shares /= sum(weights.values()) or 1
    # With its "my", a topic is like whatever else is said in the first person.
    rows = meaning.of([_OWNED.sub("", topic) or topic, *(text or topic for text in texts)])
    return LIKE * (shares >= 0.5) if rows is None else rows[1:] @ rows[0], WORDS * shares


def _repeats(candidate: Candidate, chosen: Candidate) -> bool:
    said, words = key_words(chosen.text), key_words(candidate.text)
    return any(map(is_code, said & words)) or (len(said) > 1 and said <= words)


def _belonging(chosen: Collection[Candidate], candidates: Mapping[Candidate, float]) -> list[Candidate]:
    """The clauses beside the chosen ones that go on about the same thing. Each is given with the judge's chance."""
    taken = list(chosen)
    for one, chance in candidates.items():
        beside = [
            other for other in taken if other.id == one.id and other.span and abs(other.sentence - one.sentence) < 2
        ]
        if beside and one not in taken and any(_goes_with(one, other, chance) for other in beside):
            taken.append(one)
    return taken[len(chosen) :]


def _goes_with(clause: Candidate, chosen: Candidate, chance: float) -> bool:
    assert clause.span and chosen.span
    plain, same_sentence = fold(clause.text), clause.sentence == chosen.sentence
    if same_sentence and 0 <= chosen.span.start - clause.span.end <= 2 and _REASON.match(fold(chosen.text)):
        return True
    if clause.memory_id and clause.memory_id != chosen.memory_id:
        return (
            same_sentence and clause.span > chosen.span and chance > NEUTRAL and not wording.STANDS_ALONE.match(plain)
        )
    if 0 <= clause.span.start - chosen.span.end <= 6 and _LEANS.match(plain):
        return True
    return bool(same_sentence or clause.memory_id) and not wording.STANDS_ALONE.match(plain)
