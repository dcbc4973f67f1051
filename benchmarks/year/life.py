"""Generates what an agent writes and asks about one user over a year. The same seed gives the same year."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import yaml

WORDS = Path(__file__).with_name("life.yaml")
DAYS = 365
# On an average day.
REPEATS, CORRECTIONS, EVENTS, CHATTER, QUESTIONS = 1.0, 0.08, 1.0, 2.0, 0.5
# Every fact has been stated by this day.
INTRODUCED_BY = 120


@dataclass(frozen=True)
class Write:
    content: str
    memory_type: str
    importance: float
    claim: tuple[str, str] | None = None
    """For a fact: the question that it answers, and the answer."""


@dataclass
class Day:
    writes: list[Write] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)


@dataclass
class Life:
    days: list[Day] = field(default_factory=list)
    true: dict[str, str] = field(default_factory=dict)
    """Each fact's question, with its answer at the year's end."""
    happened: dict[str, str] = field(default_factory=dict)
    """A question about each event, with the words that answer it."""


@dataclass
class _Fact:
    question: str
    wordings: list[str]
    unused: list[str]
    importance: float
    first_day: int
    value: str = ""


def generate(seed: int, language: str) -> Life:
    words, chance, life = yaml.safe_load(WORDS.read_text(encoding="utf-8"))[language], random.Random(seed), Life()
    facts = [
        _Fact(
            question,
            wordings,
            chance.sample(values, len(values)),
            chance.uniform(0.3, 0.9),
            chance.randrange(INTRODUCED_BY),
        )
        for question, wordings, values in words["facts"]
    ]
    occasions = [(form, who, what) for form in words["events"] for who in words["people"] for what in form[2]]
    chance.shuffle(occasions)
    for number in range(DAYS):
        day = Day(list(_facts_of_day(chance, facts, number, words["dressings"])))
        for _ in range(min(_times(chance, EVENTS), len(occasions))):
            (said, asked, _values), who, what = occasions.pop()
            where = chance.choice(words["places"])
            content = said.format(who=who, what=what, where=where)
            day.writes.append(Write(content, "event", chance.uniform(0.2, 0.6)))
            life.happened[asked.format(who=who, what=what)] = content
        for _ in range(_times(chance, CHATTER)):
            content = chance.choice(words["joined"]).format(*(chance.choice(part) for part in words["chatter"]))
            day.writes.append(Write(content, chance.choice(["event", "general"]), chance.uniform(0, 0.3)))
        known = [fact for fact in facts if fact.value]
        day.questions = [chance.choice(known).question for _ in range(_times(chance, QUESTIONS)) if known]
        life.days.append(day)
    life.true = {fact.question: fact.value for fact in facts}
    return life


def _facts_of_day(chance: random.Random, facts: list[_Fact], number: int, dressings: list[str]) -> Iterator[Write]:
    known = [fact for fact in facts if fact.value]
    changeable = [fact for fact in known if fact.unused]
    changed = chance.sample(changeable, min(_times(chance, CORRECTIONS), len(changeable)))
    changed += [fact for fact in facts if fact.first_day == number]
    for fact in changed:
        fact.value = fact.unused.pop()
    for fact in [*changed, *(chance.choice(known) for _ in range(_times(chance, REPEATS)) if known)]:
        content = chance.choice(dressings).format(chance.choice(fact.wordings).format(fact.value))
        yield Write(content, "fact", fact.importance, (fact.question, fact.value))


def _times(chance: random.Random, mean: float) -> int:
    return sum(chance.random() < mean / 8 for _ in range(8))
