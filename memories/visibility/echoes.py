"""Which sentences of one message repeat a withdrawn statement: by provenance first, then by words and meaning.

Hiding can be undone, so it leans to caution. A cut can't, so it takes only the very words, and only when they mean
the same. The thresholds were set on the development scenarios of `benchmarks/forgetting`.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from memories.text.checking import ASKS_WHETHER
from memories.text.folding import fold
from memories.text.key_words import key_words, spans_of_words
from memories.text.patterns import cue
from memories.text.sentences import Span, split_clauses, split_sentences
from memories.text.small_talk import is_small_talk
from memories.visibility.allusions import Allusions
from memories.visibility.clues import Clues, hashed, keyed
from memories.visibility.meaning import Meaning

READ_CHARACTERS = 200_000
EMBEDDED_SENTENCES = 40
# A reply turns to the rest of what was asked after its opening.
OPENING_SENTENCES = 3


class Tie(IntEnum):
    """How the message's writer stood to the statement."""

    NONE = 0
    # It was said earlier in this session, or a recall served it there.
    KNEW = 1
    # The message answers the turn that said it.
    REPLY = 2


# How like the statement an assistant's sentence must be to be hidden. Speaking of "you" counts for a little.
HIDDEN_FROM = {Tie.NONE: 0.38, Tie.KNEW: 0.22, Tie.REPLY: 0.1}
ADDRESSED = 0.12
# In a long history those figures rise, by at most so much, until no more than so many sentences reach them by chance.
MOST_RAISED, BY_CHANCE = 0.25, 3
# A correction is as a rule much like what it corrects, so a sentence is about it only if it is this much more like it.
NEARER_THE_NEW = 0.15
# The same for the user's own words, with a word in common and without.
USER_HIDDEN_FROM, USER_ALONE_HIDDEN_FROM = 0.6, 0.78
# The same for a statement that has only stopped being true.
OUT_OF_DATE_FROM = 0.55
# The share of its lost words that a sentence with no tie to it must have.
MOST_WORDS = 0.66
# With this share of them, a sentence needs to be less like it.
SOME_WORDS = 0.3
# How like it a clause must be for its words to be cut, when it has all of the statement's, and when only some.
CUT_FROM, PARTLY_CUT_FROM = 0.3, 0.55

_ADDRESSES = cue("you(?:'re|'ve|'ll|'d|rs?)?|the user|[你您]|用户")


@dataclass(frozen=True)
class Echo:
    """`certain` are the stretches inside `span` that surely repeat the statement. With none, it is doubtful."""

    span: Span
    certain: Sequence[Span] = ()


class Sentence:
    def __init__(self, text: str, span: Span) -> None:
        self.span, self.text = span, span.of(text)
        plain = key_words(self.text)
        self.words = hashed(plain)
        self.small_talk = is_small_talk(plain)
        self.numbers = hashed(word for word in plain if word.isdecimal())

    @cached_property
    def clauses(self) -> list["Sentence"]:
        """Their spans are offsets into this sentence."""
        return [Sentence(self.text, span) for span in split_clauses(self.text)]

    @cached_property
    def addresses(self) -> bool:
        return bool(_ADDRESSES.search(fold(self.text)))


def read_sentences(text: str) -> list[Sentence]:
    return [Sentence(text, span) for span in split_sentences(text[:READ_CHARACTERS])]


class Matcher:
    """A `lapsed` statement was not taken back but has stopped being true, so provenance alone hides nothing."""

    def __init__(
        self, clues: Clues, meaning: Meaning, *, lapsed: bool = False, allusions: Allusions | None = None
    ) -> None:
        self.clues, self.meaning, self.lapsed, self.allusions = clues, meaning, lapsed, allusions or Allusions()

    def in_reply(self, sentences: Sequence[Sentence], tie: Tie, staying: str, *, later: bool = False) -> Iterator[Echo]:
        """In what an assistant or a tool wrote. `staying` is what the user said nearby that may still be shown.

        With `later`, it was written after the statement had been replaced, and may be about the replacement.
        """
        explained = hashed(key_words(staying))
        read = sentences if self.allusions.left and not self.lapsed and (tie or self.may_be_in(sentences)) else ()
        alluding = self.allusions.among([sentence.text for sentence in read], later=later)
        for number, sentence in enumerate(sentences if self.clues.statements else ()):
            if self.lapsed:
                yield from [Echo(sentence.span)] * self._is_out_of_date(sentence, tie, explained, later)
            elif certain := self._certain(sentence, tie, explained):
                yield Echo(sentence.span, certain)
            elif self._is_doubtful(sentence, number, tie, explained, later) or (
                number in alluding and sentence.words.isdisjoint(self.clues.later_words) and sentence.words - explained
            ):
                yield Echo(sentence.span)

    def in_own_words(self, sentences: Sequence[Sentence], *, near: bool) -> Iterator[Echo]:
        """In what the user wrote, clause by clause: a fact of theirs beside it must not be lost.

        A clause with none of the statement's words is compared only in a message that is `near` it in meaning.
        """
        for number, sentence in enumerate(sentences if self.clues.statements else ()):
            if not near and sentence.words.isdisjoint([*self.clues.words, *self.clues.codes]):
                continue
            for clause in (clause for clause in sentence.clauses if not clause.small_talk):
                span = _moved(clause.span, sentence.span.start)
                shared = self._telling(clause, set())
                whole = self.clues.coverage(clause.words) == 1
                likeness = self._likeness(clause) if shared or (near and number < EMBEDDED_SENTENCES) else 0
                if clause.words.intersection(self.clues.codes) or (shared and whole and _reaches(likeness, CUT_FROM)):
                    yield Echo(span, [_moved(run, span.start) for run in self._runs(clause)])
                elif clause.words.issubset(self.clues.everyday):
                    continue
                elif clause.numbers - self.clues.words:
                    continue  # its own figure makes it another fact: my locker's code, and not my gate's
                elif (likeness or 0) >= (
                    USER_HIDDEN_FROM if shared else USER_ALONE_HIDDEN_FROM
                ) + self.clues.raised / 2:
                    yield Echo(span)

    def in_checks(self, sentences: Sequence[Sentence]) -> Iterator[Echo]:
        """In the user's "did you really forget about my sertraline?"."""
        checks = (sentence for sentence in sentences if ASKS_WHETHER.search(fold(sentence.text)))
        return (Echo(sentence.span) for sentence in checks if not self.lapsed and self._telling(sentence, set()))

    def may_be_in(self, sentences: Sequence[Sentence]) -> bool:
        """A quick first look, for a message with no tie to the statement."""
        least = HIDDEN_FROM[Tie.NONE] + self.clues.raised - ADDRESSED
        return any(
            self.clues.coverage(sentence.words) >= 0.5
            or not sentence.words.isdisjoint(self.clues.codes)
            or (not self.lapsed and number < EMBEDDED_SENTENCES and (self._likeness(sentence) or 0) >= least)
            for number, sentence in enumerate(sentences)
        )

    def raised_among(self, messages: Sequence[Sequence[Sentence]]) -> float:
        """Given the messages that are nearest to the statement and have no tie to it."""
        read = (one for sentences in messages for one in sentences[:EMBEDDED_SENTENCES] if not one.small_talk)
        unworded = (one for one in read if self.clues.coverage(one.words) < SOME_WORDS)
        scores = sorted(((self._likeness(one) or 0) + ADDRESSED * one.addresses for one in unworded), reverse=True)
        chance = scores[BY_CHANCE] + 0.005 if len(scores) > BY_CHANCE else 0
        return round(min(max(chance - HIDDEN_FROM[Tie.NONE], 0), MOST_RAISED), 3)

    def _certain(self, sentence: Sentence, tie: Tie, explained: set[int]) -> list[Span]:
        if not self._telling(sentence, explained):
            return []
        return [
            _moved(run, sentence.span.start + clause.span.start)
            for clause in sentence.clauses
            if self._is_certain(clause, tie, explained)
            for run in self._runs(clause)
        ]

    def _is_certain(self, clause: Sentence, tie: Tie, explained: set[int]) -> bool:
        if not (telling := self._telling(clause, explained)):
            return False
        if telling.intersection(self.clues.codes):
            return True
        if not (tie is Tie.REPLY or clause.addresses):
            return False
        if self.clues.coverage(clause.words) == 1:
            return _reaches(self._likeness(clause), CUT_FROM)
        # "30 years of service" has much of "30 years old", and is as like it as can be.
        return not clause.numbers & self.clues.words and (self._likeness(clause) or 0) >= PARTLY_CUT_FROM

    def _is_doubtful(self, sentence: Sentence, number: int, tie: Tie, explained: set[int], later: bool) -> bool:
        shared = sentence.words & self.clues.words - explained
        telling, coverage = self._telling(sentence, explained), self.clues.coverage(sentence.words)
        if (shared and coverage == 1 and (tie or telling)) or (telling and tie is Tie.REPLY):
            return True
        if not shared and sentence.words.intersection(self.clues.later_words):
            return False
        if telling and (tie or (coverage >= 0.5 and sentence.addresses)):
            return True
        if not telling and (sentence.words <= explained or sentence.small_talk):
            return False
        opening = tie is Tie.REPLY and number < OPENING_SENTENCES
        new_words = len(sentence.words - explained)
        if opening and new_words + sentence.addresses >= 2 and 2 * new_words > len(sentence.words):
            return True
        likeness = self._likeness(sentence) if telling or number < EMBEDDED_SENTENCES else None
        if likeness is None:
            return bool(telling) or (bool(tie) and sentence.addresses)
        if later and not shared and likeness + NEARER_THE_NEW <= (self._likeness(sentence, later=True) or 0):
            return False
        # What has a fair share of its words is not like it by chance, and what knew of it is less so.
        worded = bool(telling) and coverage >= SOME_WORDS
        raised = 0 if worded or opening else self.clues.raised / (2 if tie else 1)
        least = HIDDEN_FROM[tie if opening else min(tie, Tie.KNEW)] + raised
        return likeness + ADDRESSED * (sentence.addresses + worded) >= least

    def _is_out_of_date(self, sentence: Sentence, tie: Tie, explained: set[int], later: bool) -> bool:
        """In the reply to it, a word is enough. Further on it takes the value, and what or whose that is."""
        shared = (sentence.words & self.clues.words - explained).difference(self.clues.everyday)
        if not shared:
            unworded = tie and not sentence.small_talk and sentence.words.isdisjoint(self.clues.later_words)
            likeness = (self._likeness(sentence) or 0) if unworded and (sentence.addresses or tie is Tie.REPLY) else 0
            return likeness >= OUT_OF_DATE_FROM and not (
                later and likeness <= (self._likeness(sentence, later=True) or 0)
            )
        if tie is Tie.REPLY or shared.intersection(self.clues.codes):
            return True
        coverage = self.clues.coverage(sentence.words)
        if coverage < (0.5 if tie else MOST_WORDS):
            return False
        if not sentence.words.isdisjoint([*self.clues.common_words, *(self.clues.later_words if tie else ())]):
            return True
        if not (sentence.addresses or coverage == 1):
            return False
        if (alike := self._likeness(sentence)) is None:
            return bool(self._telling(sentence, explained)) and sentence.addresses
        return alike >= (CUT_FROM if sentence.addresses else OUT_OF_DATE_FROM + ADDRESSED)

    def _telling(self, sentence: Sentence, explained: set[int]) -> set[int]:
        """The statement's words in it, less those that the user's other words explain, and everyday ones."""
        everyday = sentence.numbers.difference(self.clues.codes)
        return (sentence.words & self.clues.words - explained - everyday).difference(self.clues.everyday)

    def _likeness(self, sentence: Sentence, *, later: bool = False) -> float | None:
        """None if it can't be told. A number that is all they share would make any two sentences seem alike."""
        if not self.clues.sketches or self.clues.model != self.meaning.model:
            return None
        texts = list(dict.fromkeys([sentence.text, *(clause.text for clause in sentence.clauses[:6])]))
        if (shared := sentence.words & self.clues.words) and shared <= sentence.numbers:
            texts = [re.sub(r"\d+", "", text) for text in texts]
        rows = self.meaning.of(texts)
        return None if rows is None else self.clues.likeness(rows, later=later)

    def _runs(self, clause: Sentence) -> list[Span]:
        """The stretch of the clause from the first of the statement's words to the last."""
        found = spans_of_words(clause.text, lambda word: keyed(word) in self.clues.words)
        if not found:
            return [Span(0, len(clause.text))]
        return [Span(found[0].start, max(token.end for token in found))]


def _reaches(likeness: float | None, least: float) -> bool:
    return likeness is None or likeness >= least


def _moved(span: Span, by: int) -> Span:
    return Span(span.start + by, span.end + by)
