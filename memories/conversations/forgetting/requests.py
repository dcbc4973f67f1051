"""Reading a user's message for a request to forget, or to keep something off the record."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from memories.conversations.forgetting import wording
from memories.text.folding import fold
from memories.text.sentences import Span, split_clauses, split_sentences

READ_CHARACTERS = 20_000


@dataclass(frozen=True)
class Clause:
    span: Span
    sentence: Span
    text: str
    """Folded."""
    forget: bool = False
    off_record: bool = False
    lasting: bool = False

    @property
    def asks(self) -> bool:
        return self.forget or self.off_record


@dataclass(frozen=True)
class Request:
    """All the clauses of a message that has at least one which asks."""

    clauses: Sequence[Clause]

    @property
    def off_record(self) -> bool:
        return any(clause.off_record for clause in self.clauses)

    @property
    def asking(self) -> list[Clause]:
        """The sentences that ask, less a new fact that follows: "forget Oakland, I live in Berkeley now"."""
        last = {clause.sentence: clause.span.end for clause in self.clauses if clause.asks}
        return [
            clause
            for clause in self.clauses
            if clause.sentence in last
            and (self.off_record or clause.span.end <= last[clause.sentence] or not clause.lasting)
        ]

    @property
    def before(self) -> list[Clause]:
        return [clause for clause in self.clauses if clause.span.end <= self.asking[0].span.start]

    @property
    def after(self) -> list[Clause]:
        return [clause for clause in self.clauses if clause.span.start >= self.asking[-1].span.end]

    @property
    def keeping(self) -> list[Clause]:
        return [clause for clause in self.clauses if not clause.asks and wording.ASKS_TO_KEEP.search(clause.text)]

    def says(self, pattern: "wording.re.Pattern[str]") -> bool:
        return any(pattern.search(clause.text) for clause in self.asking)

    def topics(self, clauses: Iterable[Clause]) -> list[str]:
        return wording.topics_of(", ".join(clause.text for clause in clauses if clause not in self.keeping))


_FORGET = wording.cue(
    "^(?:(?:please|actually|just|oh|ok) )*forget (?:that|my|what|about my|the|everything)|你?忘[掉了]吧|忘掉"
)
_OFF = wording.cue(
    "off the record|between us|(?:don't|do not) (?:remember|save|store|record|log)|(?:别|不要)(?:记|存|保存)(?!错)"
)


def read_request(text: str) -> Request | None:
    text, clauses = text[:READ_CHARACTERS], []
    for sentence in split_sentences(text):
        for span in split_clauses(text, sentence):
            plain = fold(span.of(text))
            asks = bool(_FORGET.search(plain)), bool(_OFF.search(plain))
            clauses.append(Clause(span, sentence, plain, *asks, not any(asks) and len(plain) > 8))
    return Request(clauses) if any(clause.asks for clause in clauses) else None
