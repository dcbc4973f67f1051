"""Which of a person's statements a request such as "forget the money from my aunt" means.

The figures were set on the development scenarios of `benchmarks/forgetting`.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from uuid import UUID

import numpy as np

from memories.conversations.forgetting import wording
from memories.providers.judges import Parts, judge_meant
from memories.store.vectors import Floats
from memories.text.folding import fold
from memories.text.key_words import is_code, key_words
from memories.text.patterns import cue
from memories.text.sentences import Span, split_clauses, split_sentences
from memories.text.tokens import terms
from memories.text.topics import topic_of
from memories.visibility.meaning import Meaning

# The terms of a logistic regression, which gives the log odds that a clause is meant.
BASE, WEIGHTS = 0.8, {"judge": 0.4, "behind": -0.2, "likeness": 3.0, "words": 1.5, "pointed": 1.3, "only_pointed": 1.3}
# The best clause must reach the first, or the second if the request may name nothing.
LEAST, LEAST_IF_SURE = -0.2, 1.3
# Others go with it from the first odds if they are of its message, and otherwise from the second.
ALSO, ELSEWHERE = 0.5, 1.0
# Where the judge gives no clause of the turn that is pointed at the first odds, its other facts need only the second.
UNSURE, IF_UNSURE = -1.0, -1.5
# A clause of a chosen one's memory needs only the first, and a later one of its sentence the second.
BELONGS, GOES_ON = -3.5, -2.0
# The judge reads the sentences of the likeliest clauses and their neighbours, up to so many clauses.
JUDGED, UNREAD = 60, -8.0
FINALISTS = 6
# With no judge, each clause counts as if it had been given this.
UNJUDGED = 0.0
MAX_CLAUSES = 40

_LEANS = cue("^(?:and |but |so )?(?:he|she|it|they|his|her|their|which|because|since)|^(?:[他她它]|因为|所以)")
_OWNED = re.compile("^(?:my|the|our) |^我们?的?")
_OF_SOMEBODY = cue("^(?:(?:and|but|so|also|oh|plus),? )*(?:he|she|his|her)|^(?:而且|还有|另外)?[他她](?!们)")


@dataclass(frozen=True)
class Wanted:
    """`answer` is what the assistant said to it."""

    request: str
    topics: Sequence[str]
    answer: str = ""
    least: float = LEAST
    # The turn that it may well mean, as "that" does the latest.
    pointed: Collection[UUID] = ()


@dataclass(frozen=True)
class Candidate:
    """A clause of a message, with the memory that was drawn from it; or, with no span, all of a memory.

    `field` is its memory's topic, `tail` what parts it from the next clause, and `follows` the user's previous turn.
    """

    id: UUID
    text: str
    span: Span | None = None
    sentence: int = 0
    memory_id: UUID | None = None
    field: str = ""
    tail: str = ""
    latest: bool = False
    first: bool = False
    recent: bool = False
    follows: UUID | None = None


def clauses_of(message_id: UUID, text: str, drawn: Mapping[Span, tuple[UUID, str]]) -> list[Candidate]:
    """A clause is split further where one memory's passage ends and another's begins."""
    spans: list[tuple[int, Span]] = []
    for number, sentence in enumerate(split_sentences(text)):
        for clause in split_clauses(text, sentence):
            inner = sorted(span.start for span in drawn if clause.start < span.start < clause.end)
            spans += ((number, Span(*edges)) for edges in pairwise([clause.start, *inner, clause.end]))
    found = []
    for (number, span), (_, following) in pairwise([*spans[:MAX_CLAUSES], (0, Span(0, 0))]):
        own = (memory for other, memory in drawn.items() if other.start < span.end <= other.end + 2)
        memory_id, field = next(own, (None, ""))
        tail = text[span.end : following.start][:8]
        found.append(Candidate(message_id, span.of(text), span, number, memory_id, field, tail))
    return found


def meant(wanted: Wanted, candidates: Sequence[Candidate], meaning: Meaning) -> list[Candidate]:
    """The candidates are in the order in which they were said."""
    if not candidates:
        return []
    found = signs(wanted, candidates, meaning)
    odds = BASE + np.sum([weight * found[name] for name, weight in WEIGHTS.items()], axis=0)
    by_odds, best = dict(zip(candidates, odds.tolist(), strict=True)), candidates[int(odds.argmax())]
    chosen: dict[Candidate, None] = {}
    if by_odds[best] >= wanted.least:
        chosen = {one: None for one, own in by_odds.items() if own >= (ALSO if one.id == best.id else ELSEWHERE)}
        chosen[best] = None
    if chosen and best.id in wanted.pointed and found["judge"].max() < UNSURE:
        chosen |= {
            one: None for one, own in by_odds.items() if one.id == best.id and one.memory_id and own >= IF_UNSURE
        }
    for topic in wanted.topics:
        chosen |= dict.fromkeys(_all_about(topic, chosen, candidates))
    chosen |= dict.fromkeys(one for one in candidates if any(_repeats(one, other) for other in chosen))
    return [*chosen, *_belonging(chosen, by_odds)]


def signs(wanted: Wanted, candidates: Sequence[Candidate], meaning: Meaning) -> dict[str, Floats]:
    texts = [one.text for one in candidates]
    likeness, words = _measured(wanted.topics, texts, meaning)
    answer = np.add(*_measured(wording.topics_of(wanted.answer), texts, meaning))
    judge = _judged(wanted, candidates, likeness + words + answer / 2 + [one.recent / 2 for one in candidates])
    judge = (judge + _judged_again(wanted, candidates, judge)) / 2
    pointed = np.array([one.id in wanted.pointed for one in candidates], np.float32)
    found = {"judge": judge, "behind": judge.max() - judge, "likeness": likeness, "words": words, "pointed": pointed}
    return found | {"only_pointed": pointed * (not wanted.topics)}


def _judged(wanted: Wanted, candidates: Sequence[Candidate], promise: Floats) -> Floats:
    read = {at for at, one in enumerate(candidates) if (one.latest or one.id in wanted.pointed) and one.sentence < 4}
    for best in (candidates[at] for at in np.argsort(-promise)[:JUDGED]):
        if len(read) < JUDGED:
            read.update(at for at, one in enumerate(candidates) if _is_beside(one, best))
    places, odds = sorted(read), np.full(len(candidates), UNREAD, np.float32)
    by_message = groupby((candidates[at] for at in places), lambda one: (one.id, one.latest, one.first))
    messages = [Parts.of([one.text + (one.tail or " ") for one in own], *place) for (_, *place), own in by_message]
    odds[places] = judge_meant(wanted.request, wanted.answer, messages) or UNJUDGED
    return odds


def _judged_again(wanted: Wanted, candidates: Sequence[Candidate], first: Floats) -> Floats:
    """Read in order, a clause is often taken along with the one before it. So the best are read apart, and backward."""
    places, odds = sorted(np.argsort(-first)[:FINALISTS], reverse=True), first.copy()
    apart = [Parts.of([f"{one.text} "], one.latest, one.first) for one in (candidates[at] for at in places)]
    odds[places] = judge_meant(wanted.request, wanted.answer, apart) or first[places]
    return odds


def _measured(topics: Sequence[str], texts: Sequence[str], meaning: Meaning) -> Floats:
    """Two rows: each text's likeness to the nearest topic, and its share of one's words."""
    found, held = np.zeros((2, len(texts)), np.float32), [set(terms(text)) | key_words(text) for text in texts]
    for topic in topics:
        # A word counts for more the fewer statements have it, and one that none has counts a little against all.
        counts = {word: sum(word in words for words in held) for word in key_words(topic)}
        weights = {word: count**-0.5 if count else 0.35 for word, count in counts.items()}
        shares = np.array([sum(weights[word] for word in words.intersection(weights)) for words in held], np.float32)
        shares /= sum(weights.values()) or 1
        # With its "my", a topic is like whatever else is said in the first person.
        rows = meaning.of([_OWNED.sub("", topic) or topic, *texts])
        np.maximum(found, [shares / 2 if rows is None else rows[1:] @ rows[0], shares], out=found)
    return found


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


def _repeats(candidate: Candidate, chosen: Candidate) -> bool:
    said, words = key_words(chosen.text), key_words(candidate.text)
    return any(map(is_code, said & words)) or (len(said) > 1 and said <= words)


def _belonging(chosen: Collection[Candidate], odds: Mapping[Candidate, float]) -> list[Candidate]:
    """The clauses beside the chosen ones that go on about the same thing."""
    taken = list(chosen)
    for one, own in odds.items():
        if one not in taken and any(_is_beside(one, other) and _goes_with(one, other, own) for other in taken):
            taken.append(one)
    return taken[len(chosen) :]


def _is_beside(one: Candidate, other: Candidate) -> bool:
    return one.id == other.id and abs(one.sentence - other.sentence) < 2


def _goes_with(clause: Candidate, chosen: Candidate, odds: float) -> bool:
    assert clause.span and chosen.span
    leans = 0 <= clause.span.start - chosen.span.end <= 6 and _LEANS.match(fold(clause.text))
    is_one_memory = clause.memory_id is not None and clause.memory_id == chosen.memory_id
    goes_on = clause.sentence == chosen.sentence and clause.span > chosen.span and not clause.memory_id
    goes_on &= not wording.STANDS_ALONE.match(fold(clause.text))
    return odds >= BELONGS if is_one_memory or (leans and not clause.memory_id) else goes_on and odds >= GOES_ON
