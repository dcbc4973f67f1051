"""Reading a user's message for a request to forget, or to keep something off the record."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from memories.conversations.forgetting import wording
from memories.conversations.forgetting.told import find_told
from memories.providers.judges import Label, Reading, Scope, hear_requests
from memories.providers.judges.asking import Hearing, judge_asking
from memories.text.folding import fold
from memories.text.sentences import Span, split_sentences
from memories.visibility.rule import blanked

# The judge of requests and the model of wording err in different places, so their odds are multiplied. Those of the
# wording are kept within `SUREST` either way, and count by their square root. A sentence asks if the product reaches
# `ASKS`. It is multiplied again if the assistant agrees, and if no word speaks of forgetting, removing or keeping.
SUREST, ASKS, AGREED, UNSPOKEN = 100, 3, 10, 0.002
# With wording this likely, a sentence is heard by the judge of requests; and its message is held back until then.
HEARD, HELD = 0.01, 0.1
READ_SENTENCES = 60
LASTING = 0.6


@dataclass(frozen=True)
class Clause:
    """`text` is folded. It is `told` if it tells or names what is to be forgotten."""

    span: Span
    sentence: Span
    text: str
    lasting: bool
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
    """All the clauses of a message in which at least one asks."""

    clauses: Sequence[Clause]
    scope: Scope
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

    def says(self, pattern: re.Pattern[str]) -> bool:
        return any(pattern.search(clause.text) for clause in self.asking)


def may_ask(text: str) -> bool:
    """By its wording alone, so that it can be told as the message arrives."""
    sentences = split_sentences(text[:20_000])[:READ_SENTENCES]
    return any(_sounds_so(fold(sentence.of(text)), HELD) for sentence in sentences)


def read_request(text: str, reading: Reading, answer: str = "") -> Request | None:
    """`answer` is the start of the assistant's reply, if it is known."""
    sentences = _sentences(text, reading)
    if not (heard := _worth_hearing(sentences, reading)):
        return None
    # A clause that says what to keep would drown one beside it that says what to forget.
    hearing = hear_requests(_only(text, [one.span for at in heard for one in sentences[at] if not one.keeps]))
    least = ASKS / AGREED if wording.AGREES.search(fold(answer)) else ASKS
    for at in heard:
        open_to_it = _open_to_it(sentences[at])
        if open_to_it and _odds(open_to_it, hearing) >= least:
            chances = {clause: _chance(clause, hearing) for clause in open_to_it}
            best = max(chances.values())
            sentences[at] = [replace(one, asks=chances.get(one, 0) >= 0.6 * best) for one in sentences[at]]
    clauses = [clause for sentence in sentences for clause in sentence]
    return _scoped(text, clauses, answer) if any(clause.asks for clause in clauses) else None


def _scoped(text: str, clauses: Sequence[Clause], answer: str) -> Request:
    texts, asking = [one.span.of(text) for one in clauses], [at for at, one in enumerate(clauses) if one.asks]
    scope, told = find_told(texts, asking, answer, [one.lasting for one in clauses])
    marked = [replace(one, told=at in told and not one.keeps) for at, one in enumerate(clauses)]
    return Request(marked, scope, answer)


def _sentences(text: str, reading: Reading) -> list[list[Clause]]:
    return [
        [
            Clause(span, sentence, fold(span.of(text)).strip(), reading.of(span).lasting >= LASTING)
            for span, _ in reading.clauses
            if sentence.overlaps([span])
        ]
        for sentence in split_sentences(text[: reading.clauses[-1][0].end] if reading.clauses else "")
    ]


def _worth_hearing(sentences: Sequence[Sequence[Clause]], reading: Reading) -> list[int]:
    """The places of those that either cheap model suspects, and of their neighbours."""
    places = set[int]()
    for at, clauses in enumerate(sentences):
        verdicts = (reading.of(clause.span).chances for clause in clauses)
        judged = any(chances[Label.FORGET] + chances[Label.OFF_RECORD] >= HELD for chances in verdicts)
        if judged or any(_sounds_so(one, HEARD) for one in _wordings(clauses)):
            places.update(range(max(at - 1, 0), min(at + 2, len(sentences))))
    return sorted(places)


def _sounds_so(plain: str, least: float) -> bool:
    odds = judge_asking(plain).odds
    return odds >= (least if wording.SPEAKS_OF_IT.search(plain) else least * SUREST)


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
    return [clause for clause in sentence if not (clause.keeps or wording.ASKS_WHETHER.search(clause.text))]


def _wordings(clauses: Sequence[Clause]) -> set[str]:
    return {" ".join(clause.text for clause in clauses), *(clause.text for clause in clauses)}


def _odds(clauses: Sequence[Clause], hearing: Hearing) -> float:
    wordings = _wordings(clauses)
    by_wording = min(max(*(judge_asking(one).odds for one in wordings), 1 / SUREST), SUREST)
    by_judge = sum(hearing.of(clause.span).odds for clause in clauses)
    return by_judge * by_wording**0.5 * (1 if any(map(wording.SPEAKS_OF_IT.search, wordings)) else UNSPOKEN)


def _chance(clause: Clause, hearing: Hearing) -> float:
    return 1 - (judge_asking(clause.text).neither + hearing.of(clause.span).neither) / 2


def topics_in(clauses: Iterable[Clause]) -> list[str]:
    return wording.topics_of(" ".join(clause.text for clause in clauses))
