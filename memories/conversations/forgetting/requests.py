"""Reading a user's message for a request to forget, or to keep something off the record."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from memories.conversations.forgetting import wording
from memories.providers.judges import Label, Reading, Verdict
from memories.providers.judges.asking import judge_asking
from memories.text.folding import fold
from memories.text.sentences import Span, split_sentences

# The sentence judge and the model of wording err in different places, so their odds are multiplied, each kept
# within these bounds. A sentence asks if the product reaches `ASKS`; the assistant's agreeing multiplies it too.
SUREST, ASKS, AGREED = 100, 0.4, 30
# With wording this likely, a message is held back until it has been judged.
MAY_ASK = 0.1
READ_SENTENCES = 60
LASTING = 0.6


@dataclass(frozen=True)
class Clause:
    """`text` is folded."""

    span: Span
    sentence: Span
    text: str
    lasting: bool
    asks: bool = False

    @property
    def keeps(self) -> bool:
        return bool(wording.ASKS_TO_KEEP.search(self.text) or wording.RESUMES.search(self.text))


@dataclass(frozen=True)
class Request:
    """All the clauses of a message in which at least one asks."""

    clauses: Sequence[Clause]
    off_record: bool
    answer: str = ""

    @property
    def asking(self) -> list[Clause]:
        """The sentences that ask, less a fact that follows: "forget Oakland, I live in Berkeley now"."""
        last = {clause.sentence: clause.span.end for clause in self.clauses if clause.asks}
        within = (clause for clause in self.clauses if clause.sentence in last)
        return [one for one in within if self.off_record or one.span.end <= last[one.sentence] or not one.lasting]

    @property
    def before(self) -> list[Clause]:
        return [clause for clause in self.clauses if clause.span.end <= self.asking[0].span.start]

    @property
    def after(self) -> list[Clause]:
        return [clause for clause in self.clauses if clause.span.start >= self.asking[-1].span.end]

    def says(self, pattern: re.Pattern[str]) -> bool:
        return any(pattern.search(clause.text) for clause in self.asking)


def may_ask(text: str) -> bool:
    """By its wording alone, so that it can be told as the message arrives."""
    sentences = split_sentences(text[:20_000])[:READ_SENTENCES]
    spoken_of = (plain for sentence in sentences if wording.SPEAKS_OF_IT.search(plain := fold(sentence.of(text))))
    return any(1 - judge_asking(plain).neither >= MAY_ASK for plain in spoken_of)


def read_request(text: str, reading: Reading, answer: str = "") -> Request | None:
    """`answer` is the start of the assistant's reply, if it is known."""
    clauses, off_record = list[Clause](), 0.0
    least = ASKS / AGREED if wording.AGREES.search(fold(answer)) else ASKS
    for sentence in split_sentences(text[: reading.clauses[-1][0].end] if reading.clauses else ""):
        own = [(span, reading.of(span)) for span, _ in reading.clauses if sentence.overlaps([span])]
        read = [Clause(span, sentence, fold(span.of(text)).strip(), one.lasting >= LASTING) for span, one in own]
        unquoted = wording.QUOTED.sub(" ", fold(sentence.of(text)))
        open_to_it = [(clause, one) for clause, (_, one) in zip(read, own, strict=True) if not clause.keeps]
        possible = wording.SPEAKS_OF_IT.search(unquoted) and not wording.MOVES_ON.search(unquoted)
        if possible and open_to_it and _odds(unquoted, open_to_it) >= least:
            chances = {clause: _chances(clause.text, one) for clause, one in open_to_it}
            best = max(map(sum, chances.values()))
            read = [replace(clause, asks=sum(chances.get(clause, ())) >= 0.6 * best) for clause in read]
            off_record += sum(off - forget for forget, off in chances.values())
        clauses += read
    return Request(clauses, off_record > 0, answer) if any(clause.asks for clause in clauses) else None


def _odds(unquoted: str, clauses: Sequence[tuple[Clause, Verdict]]) -> float:
    parts = [clause.text for clause, _ in clauses if clause.text in unquoted]
    wordings = [*parts, wording.ASKS_TO_KEEP.sub(" ", unquoted)] if len(parts) != 1 else parts
    by_wording = max((1 - judge_asking(one).neither for one in wordings if wording.SPEAKS_OF_IT.search(one)), default=0)
    by_judge = max(one.chances[Label.FORGET] + one.chances[Label.OFF_RECORD] for _, one in clauses)
    return math.prod(min(max(chance / (1 - chance + 1e-9), 1 / SUREST), SUREST) for chance in (by_wording, by_judge))


def _chances(text: str, verdict: Verdict) -> tuple[float, float]:
    """That a clause asks to forget, and that it asks for the record to be off."""
    worded = judge_asking(text)
    return worded.forget + verdict.chances[Label.FORGET], worded.off_record + verdict.chances[Label.OFF_RECORD]


def topics_in(clauses: Iterable[Clause]) -> list[str]:
    return wording.topics_of(" ".join(clause.text for clause in clauses))
