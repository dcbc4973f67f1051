"""Reads what a statement claims, clause by clause, in a form that can be set against another's."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from memories.conversations.extraction.corrections import Correction, read_correction
from memories.conversations.extraction.cues import cues_for, meanings
from memories.conversations.extraction.paraphrases import paraphrased
from memories.conversations.extraction.reply_form import sets_reply_form
from memories.conversations.extraction.timing import undated
from memories.conversations.extraction.values import Value, find_values
from memories.text.entities import Kind, find_entities
from memories.text.folding import fold
from memories.text.patterns import HAN
from memories.text.sentences import Span, split_clauses
from memories.text.tokens import normalise, terms

MAX_CLAUSES = 12

_TOKEN = re.compile(r"[\u3400-\u9fff]|-?[^\W\u3400-\u9fff]+[+#]*|[^\w\s.,;:!?'\"()。、“”-]|(?P<gap>[,;:|。、()])")
_SYNONYMS = {"love": "like", "enjoy": "like", "ador": "like", "favourit": "favorit", "colour": "color"}
_NAMED_SUBJECT = re.compile(
    r"(?!User|The|My|Our|We|I\b)([A-Z][a-z]+)(?:'s| is| has)?(?: (?:now|just|also|no longer|doesn't|does not|not))* "
    r"(?:an? |allergic|vegan|vegetarian|based|gone off|given up|quit|left|joined|moved|relocated"
    r"|(?:live|work|like|love|hate|prefer|eat|drink|take|use|play|drive)s?\b)"
)
_ZH_NAMED_SUBJECT = re.compile(
    "(?!现在|目前|最近|已经|平时|以前|去年|今年|后来|上个)([^我,]{2,3}?)(?=住在|在.+(?:工作|上班)|搬|不?喜欢|不[吃喝])"
)
_OWNER = re.compile("(?:(?:my|our|(?:the )?user's|the) (?:[a-z]+ )?|(?:我们?|用户)?家?的?)?")

Phrase = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Slot:
    """An attribute with one value at a time, such as where someone lives."""

    name: str
    value: Value


@dataclass(frozen=True)
class Clause:
    """One clause of a statement. Its spans are offsets into `written`, and `span` into the whole statement."""

    written: str
    span: Span
    # Whom it is about: empty for the speaker or for a thing.
    who: str
    conditional: bool

    @cached_property
    def text(self) -> str:
        folded = fold(self.written)
        reason = meanings.REASON.search(folded)
        return folded[: reason.start()] if reason and reason.start() else folded

    @cached_property
    def ended(self) -> bool:
        ends = meanings.ENDED.search(self.text) or meanings.ENDED_BY_PARTICLE.search(self.text)
        return bool(ends) and not meanings.PERSISTS.search(self.text)

    @cached_property
    def negated(self) -> bool:
        return self.ended or bool(meanings.NEGATED.search(meanings.PERSISTS.sub("", self.text)))

    @cached_property
    def allergic(self) -> bool:
        return bool(meanings.ALLERGIC.search(self.text))

    @cached_property
    def changed(self) -> bool:
        return self.ended or bool(meanings.CHANGED.search(self.text))

    @cached_property
    def added(self) -> bool:
        return bool(meanings.ADDED.search(self.text))

    @cached_property
    def narrative(self) -> bool:
        """Whether it tells of something that happened, which stays true whatever happens next."""
        past = cues_for(self.text).past.search(self.text)
        return bool(past) and not (self.changed or self.copula or meanings.STILL_HAS.search(self.text))

    @cached_property
    def order(self) -> bool:
        """Whether it tells the agent how to behave."""
        return bool(cues_for(self.text).instruction.search(self.text)) or sets_reply_form(self.text)

    @cached_property
    def stances(self) -> frozenset[str]:
        return frozenset(name for name, pattern in meanings.STANCES.items() if pattern.search(self.text))

    @cached_property
    def copula(self) -> Span | None:
        match = meanings.COPULA.search(self.text)
        return Span(*match.span()) if match else None

    @cached_property
    def figures(self) -> list[Value]:
        return find_values(self.text)

    @cached_property
    def values(self) -> list[Value]:
        """What it says that something is. A figure before the verb names the thing instead: "room 4 is free"."""
        start = self.copula.end if self.copula else 0
        return [value for value in self.figures if value.span.start >= start]

    @cached_property
    def frame(self) -> frozenset[str]:
        """Its words without its values: what the values are of."""
        return frozenset(word for phrase in phrases(_cut(self.text, self.values)) for word in phrase)

    @cached_property
    def topic(self) -> list[Phrase]:
        return phrases(self.text)

    @cached_property
    def slots(self) -> list[Slot]:
        if self.negated and not self.text.startswith(("不要超过", "不超过", "别超过")):
            return []
        return [] if self.conditional else [*self._person_slots(), *self._reply_slots()]

    def _person_slots(self) -> Iterator[Slot]:
        first_word = self.text.partition(" ")[0]
        about_someone = self.who or meanings.SELF.match(self.text) or self.span.start or first_word.endswith("s")
        if not about_someone and not cues_for(self.text).personal.match(self.text):
            return
        for name, patterns in meanings.PERSON_SLOTS.items():
            match = next(filter(None, (pattern.search(self.text) for pattern in patterns)), None)
            if match and self._may_fill(name, match) and not (name == "employer" and _is_place(self.written, match)):
                yield Slot(name, _filling(name, match))

    def _may_fill(self, name: str, match: re.Match[str]) -> bool:
        """Some verbs fill a slot only with a proper name: "moved to Porto", but not "to a new desk" or "to Linux"."""
        moves = name == "home" or match[0].startswith("joined")
        if moves and any(sort.fullmatch(match["value"]) for sort in meanings.SORTS.values()):
            return False
        if cues_for(self.text).work.search(self.text, 0, match.start()):
            return False
        return "named" not in match.re.groupindex or self.written[match.start("value")].isupper()

    def _reply_slots(self) -> Iterator[Slot]:
        if meanings.SELF.match(self.text) and not self.order:
            return
        scope = "".join(stem(word) for word in meanings.REPLY_SCOPE.findall(self.text))
        for name, patterns in meanings.REPLY_SLOTS.items():
            match = next(filter(None, (pattern.search(self.text) for pattern in patterns)), None)
            if match and (name in ("address", "length") or meanings.REPLY.search(self.text) or self.order):
                yield Slot(f"reply {name} {scope}", _filling(name, match))


@dataclass(frozen=True)
class Claim:
    """A memory's or candidate's content. `said` is the speaker's own wording, which may show it to be a correction."""

    content: str
    said: str = ""

    @cached_property
    def plain(self) -> str:
        return paraphrased(undated(self.content))

    @cached_property
    def correction(self) -> Correction:
        return read_correction(self.said or self.content)

    @cached_property
    def gist(self) -> tuple[object, ...]:
        """Equal for two statements only if they say the same: the same words in order, bar the lightest."""
        text = meanings.SELF.sub(" ", fold(normalise(self.content)).replace("n't", " not"), count=1)
        tokens = (token[0] for token in _TOKEN.finditer(meanings.LIGHT.sub(" ", text)) if not token["gap"])
        past = bool(re.search(r"[a-z]{2}ed\b|\b(?:was|were|had|did|went|ate|drank|took|drove|rode|ran)\b", text))
        return (past, *(stem(token) or token for token in tokens))

    @cached_property
    def clauses(self) -> list[Clause]:
        clauses: list[Clause] = []
        conditional = bool(meanings.CONDITION.search(fold(self.plain)))
        for span in split_clauses(self.plain)[:MAX_CLAUSES]:
            written = span.of(self.plain)
            who = _who(written)
            inherits = clauses and not who and not meanings.SELF.match(fold(written))
            clauses.append(Clause(written, span, clauses[-1].who if inherits else who, conditional))
        return clauses

    def agrees_with(self, other: "Claim") -> bool:
        """The least that a repeat in other words must meet: the same people, figures and denials."""
        return self._marks == other._marks

    @cached_property
    def _marks(self) -> tuple[object, ...]:
        figures = {value.meaning for clause in self.clauses for value in clause.figures}
        people = {stem(word) for word in meanings.PEOPLE.findall(fold(self.plain))} - {""}
        return figures, people, any(clause.negated for clause in self.clauses)


def stem(word: str) -> str:
    """The word's stem; empty for a stop word."""
    if not word.isalpha() or HAN.match(word):
        return word
    found = "".join(terms(word))
    return _SYNONYMS.get(found, found)


def phrases(folded: str) -> list[Phrase]:
    """The runs of content words, without the speaker, stance verbs, denials and words of change."""
    for pattern in (meanings.ALLERGIC, meanings.ENDED, meanings.SELF, *meanings.STANCES.values(), meanings.CHANGED):
        folded = pattern.sub("|", folded)
    folded = meanings.NEGATED.sub("|", meanings.FILLER.sub("|", folded)).replace("'s", "")
    runs: list[list[str]] = [[]]
    for token in _TOKEN.finditer(folded):
        if not token["gap"] and token[0] != "|" and (word := stem(token[0])):
            if runs[-1] and _changes_script(runs[-1][-1], word):
                runs.append([])
            runs[-1].append(word)
        elif runs[-1]:
            runs.append([])
    return [tuple(run) for run in runs if run]


def _changes_script(before: str, word: str) -> bool:
    """Whether a Latin word ends where Chinese goes on, as in "用Jenkins做构建"."""
    return len(before) > 1 and before.isascii() and before.isalpha() and bool(HAN.match(word))


def _cut(text: str, values: list[Value]) -> str:
    for value in reversed(values):
        text = f"{text[: value.span.start]}|{text[value.span.end :]}"
    return text


def _filling(name: str, match: re.Match[str]) -> Value:
    return Value(name, match["value"].strip(), Span(*match.span("value")))


def _is_place(written: str, match: re.Match[str]) -> bool:
    """Whether the value is a city, as in "在北京工作", and so no employer."""
    return any(name.kind is Kind.PLACE and name.text == match["value"] for name in find_entities(written).names)


def _is_work(folded: str) -> bool:
    return bool(cues_for(folded).work.search(folded))


def _who(written: str) -> str:
    folded = fold(written)
    person = meanings.PEOPLE.search(folded)
    before = folded[: person.start()] if person else ""
    if person and _OWNER.fullmatch(before):
        return stem(person[0]) or person[0]
    named = _NAMED_SUBJECT.match(written) or _ZH_NAMED_SUBJECT.match(written)
    if named and not meanings.SELF.match(folded) and phrases(fold(named[1])) and not _is_work(fold(named[1])):
        return fold(named[1])
    return ""
