"""Reading a user's message for a request to forget, or to keep something off the record."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby

import numpy as np

from memories.conversations.forgetting import wording
from memories.conversations.forgetting.told import find_told
from memories.providers.judges import Breadth, Label, Reading, Scope, hear_requests, judge_breadth
from memories.providers.judges.asking import Hearing, judge_answer, judge_asking
from memories.text.checking import ASKS_WHETHER
from memories.text.folding import fold
from memories.text.sentences import Span, split_sentences
from memories.text.token_count import count_tokens
from memories.visibility.rule import blanked

# The models err in different places, so their log odds are added. A sentence's suspicion is that of its wording, of the
# sentence judge and of the answer's wording, with `SPOKEN` more if a word speaks of forgetting, removing or keeping.
SPOKEN, SUREST = 3.0, 8.0
# The bounds of the answer's part. An assistant may well pass over a request, and says "Done." to any order.
PASSED_OVER, AGREED = -4.5, 6.0
# With so much by its wording alone, a message is held back until it is judged.
HELD = 1.0
# With so much, the judge of requests hears it.
HEARD = -2.0
# It asks if these shares of its suspicion, and of that judge's log odds, reach `ASKS`.
# They are a logistic regression on the development scenarios and LifeBench.
SHARES, JUDGES_SHARE, ASKS = (0.31, 0.14, 0.55), 0.55, 0.9
# That judge is now and then sure of idle talk, so the wording of the sentence and its answer must also reach this.
WORDED = 0.5
READ_SENTENCES = 60
LASTING = 0.6
# The clauses around a request may say what it means, or why: so many on each side, and so many tokens before it.
AROUND, LEAD_IN = 3, 26
# With this chance of taking nothing, "forget everything" is a game, a quotation or a supposition.
NOTHING = 0.9


@dataclass(frozen=True)
class Clause:
    """`text` is folded. It is `told` if it tells or names what is to be forgotten."""

    span: Span
    sentence: Span
    text: str
    lasting: bool
    # The sentence judge's chance that it asks.
    suspect: float
    asks: bool = False
    told: bool = False

    @property
    def bears_on_it(self) -> bool:
        """False for another fact beside the request: "forget Oakland, I live in Berkeley now"."""
        return self.asks or self.told or not self.lasting

    @property
    def keeps(self) -> bool:
        return bool(wording.ASKS_TO_KEEP.search(self.text) or wording.RESUMES.search(self.text))


@dataclass(frozen=True)
class Request:
    """All the clauses of a message in which at least one asks. `said` is the part of it that the judge can read."""

    clauses: Sequence[Clause]
    said: str
    scope: Scope
    breadth: Breadth
    answer: str = ""

    @property
    def asks(self) -> list[Clause]:
        return [clause for clause in self.clauses if clause.asks]

    @property
    def asking(self) -> list[Clause]:
        """The sentences that ask, less their other facts."""
        sentences = {clause.sentence for clause in self.asks}
        return [one for one in self.clauses if one.sentence in sentences and one.bears_on_it]

    @property
    def told(self) -> list[Clause]:
        """A clause that asks is among them only if it also names something: "don't store that I have lupus"."""
        return [one for one in self.clauses if one.told and (not one.asks or topics_in([one]))]

    @property
    def looks_ahead(self) -> bool:
        """Whether it speaks of what is to come, in other words than those that tell its matter."""
        return any(wording.AHEAD.search(one.text) for one in self.asking if not (one.told and topics_in([one])))

    @property
    def exceptions(self) -> list[str]:
        """The words that say what is to stay."""
        sentences = groupby(self.clauses, lambda clause: clause.sentence)
        found = (wording.EXCEPT.findall(" ".join(clause.text for clause in own)) for _, own in sentences)
        kept = (one.text for one in self.clauses if one.keeps and not wording.EXCEPT.match(one.text))
        return [*chain.from_iterable(found), *kept]

    def says(self, pattern: re.Pattern[str]) -> bool:
        return any(pattern.search(clause.text) for clause in self.asking)


def may_ask(text: str) -> bool:
    """By its wording alone, so that it can be told as the message arrives."""
    sentences = split_sentences(text[:20_000])[:READ_SENTENCES]
    return any(_by_wording({fold(sentence.of(text))}) >= HELD for sentence in sentences)


def read_request(text: str, reading: Reading, answer: str = "") -> Request | None:
    """`answer` is the start of the assistant's reply, if it is known."""
    sentences = _sentences(text, reading)
    by_answer = min(max(_log(judge_answer(answer).odds), PASSED_OVER), AGREED) if answer else 0
    suspicions = {at: (*_suspicion(clauses), by_answer) for at, clauses in enumerate(sentences) if clauses}
    suspects = [at for at, suspicion in suspicions.items() if sum(suspicion) >= HEARD]
    if not (heard := [at for at in range(len(sentences)) if any(abs(at - other) < 2 for other in suspects)]):
        return None
    hearing = hear_requests(_only(text, [one.span for at in heard for one in sentences[at]]), answer)
    for at in heard:
        if not (open_to_it := _open_to_it(sentences[at])):
            continue
        by_judge = _log(sum(hearing.of(clause.span).odds for clause in open_to_it))
        by_words = suspicions[at][0] + max(by_answer, 0)
        if by_words >= WORDED and JUDGES_SHARE * by_judge + np.dot(SHARES, suspicions[at]) >= ASKS:
            chances = {clause: _chance(clause, hearing) for clause in open_to_it}
            best = max(chances.values())
            sentences[at] = [replace(one, asks=chances.get(one, 0) >= 0.6 * best) for one in sentences[at]]
    clauses = [clause for sentence in sentences for clause in sentence]
    if not any(clause.asks for clause in clauses) or _is_taken_back(clauses):
        return None
    request = _scoped(text, clauses, answer)
    return None if request.breadth.none >= NOTHING and request.says(wording.TOTAL) else request


def _is_taken_back(clauses: Sequence[Clause]) -> bool:
    """As in "Forget me. Just kidding!", and not as in "Forget that, I was only joking"."""
    last = max(at for at, clause in enumerate(clauses) if clause.asks)
    return any(wording.IN_JEST.match(one.text) for one in clauses[last + 1 :] if one.sentence != clauses[last].sentence)


def _scoped(text: str, clauses: Sequence[Clause], answer: str) -> Request:
    texts, asking = [one.span.of(text) for one in clauses], [at for at, one in enumerate(clauses) if one.asks]
    scope, told = find_told(texts, asking, answer, [one.lasting for one in clauses])
    marked = [replace(one, told=at in told and not one.keeps) for at, one in enumerate(clauses)]
    read, asks_at = clauses[max(asking[0] - AROUND, 0) : asking[-1] + AROUND + 1], clauses[asking[0]].span.start
    start = next(one.span.start for one in read if count_tokens(text[one.span.start : asks_at]) <= LEAD_IN)
    said = text[start : read[-1].span.end].strip()
    return Request(marked, said, scope, judge_breadth(said, answer), answer)


def _sentences(text: str, reading: Reading) -> list[list[Clause]]:
    def clause(span: Span, sentence: Span) -> Clause:
        verdict = reading.of(span)
        suspect = verdict.chances[Label.FORGET] + verdict.chances[Label.OFF_RECORD]
        return Clause(span, sentence, fold(span.of(text)).strip(), verdict.lasting >= LASTING, suspect)

    return [
        [clause(span, sentence) for span, _ in reading.clauses if sentence.overlaps([span])]
        for sentence in split_sentences(text[: reading.clauses[-1][0].end] if reading.clauses else "")
    ]


def _suspicion(clauses: Sequence[Clause]) -> tuple[float, float]:
    """By the wording, and by the sentence judge."""
    chance = min(max(0.001, *(clause.suspect for clause in clauses)), 0.99)
    wordings = {" ".join(clause.text for clause in clauses), *(clause.text for clause in clauses)}
    return _by_wording(wordings), _log(chance / (1 - chance))


def _by_wording(wordings: set[str]) -> float:
    spoken = any(map(wording.SPEAKS_OF_IT.search, wordings))
    return _log(max(judge_asking(one).odds for one in wordings)) + SPOKEN * spoken


def _log(odds: float) -> float:
    """No model is believed past `SUREST`."""
    return math.log(min(max(odds, math.exp(-SUREST)), math.exp(SUREST)))


def _only(text: str, spans: Sequence[Span]) -> str:
    """The rest is made blank, so that it costs nothing and offsets still hold."""
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    between = zip(edges[::2], edges[1::2], strict=True)
    return blanked(text, [(start, end) for start, end in between if text[start:end].strip()])


def _open_to_it(sentence: Sequence[Clause]) -> list[Clause]:
    """Whatever the models say, these are all the clauses that can ask."""
    whole = " ".join(clause.text for clause in sentence)
    unquoted = wording.QUOTED.sub(" ", whole)
    only_quotes = wording.SPEAKS_OF_IT.search(whole) and not wording.SPEAKS_OF_IT.search(unquoted)
    if only_quotes or wording.MOVES_ON.search(unquoted):
        return []
    return [clause for clause in sentence if not (clause.keeps or ASKS_WHETHER.search(clause.text))]


def _chance(clause: Clause, hearing: Hearing) -> float:
    return 1 - (judge_asking(clause.text).neither + hearing.of(clause.span).neither) / 2


def topics_in(clauses: Iterable[Clause]) -> list[str]:
    return wording.topics_of(" ".join(clause.text for clause in clauses))
