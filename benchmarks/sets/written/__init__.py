"""Model-written, model-labelled sets.

`relatives` and `everyday` were written without sight of the code. Of each, `train` is fitted on, `a` is for reading
misses, and `b` is only for measuring. The `.txt` files are for fitting, but for a part of `general.txt`.
"""

import json
import random
import re
from collections import defaultdict
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal

from benchmarks.sets import Fact, Person, Question, Turn
from memories.text.patterns import HAN

FOLDER = Path(__file__).parent
Use = Literal["adapter", "odds", "measuring"]
# The lines of `general.txt` take these in turn, so that the odds are fitted on queries that the adapter has not seen.
USES: tuple[Use, ...] = ("adapter", "measuring", "adapter", "odds")
START = datetime(2025, 3, 1, 9, tzinfo=UTC)
REPLIES = {
    True: ("Got it.", "Thanks for telling me.", "Noted! Anything else?"),
    False: ("好的。", "明白了，还有别的吗？"),
}


def read_statements(name: str, part: str, *, answered: bool = False) -> list[Person]:
    """Each statement is both a turn and a fact. With `answered`, an assistant replies to each with small talk."""
    people = []
    for number, line in enumerate(_lines(f"{name}_{part}.jsonl")):
        record, rng = json.loads(line), random.Random(number)
        person = Person(f"{name}-{part}-{number}", off_topic=record["off_topic"])
        for position, text in enumerate(record["messages"]):
            label, at = str(position), START + timedelta(minutes=position)
            person.facts.append(Fact((label,), text, at))
            person.turns.append(Turn(label, "chat", "user", text, at))
            if answered:
                person.turns.append(
                    Turn(f"reply-{label}", "chat", "assistant", rng.choice(REPLIES[text.isascii()]), at)
                )
        person.questions = [Question.from_record(each) for each in record["questions"]]
        people.append(person)
    return people


def read_chats(name: str) -> list[Person]:
    """`friends` are two named people, with questions in the third person. In `assisted` a user asks an assistant."""
    people: list[Person] = []
    for line in _lines(f"{name}.txt"):
        mark, _, rest = line.partition(" ")
        text, *listed = re.split(r" \[|\]", rest)
        tags = " ".join(listed).split()
        if mark == "=":
            names, labelled = {f"{each[0]}:": each for each in text.split()}, defaultdict(set)
            people.append(Person(text))
        elif mark == "@":
            day = datetime.fromisoformat(text).replace(hour=12, tzinfo=UTC)
        elif mark == "?":
            people[-1].questions.append(Question(text, frozenset().union(*map(labelled.get, tags)), name))
        else:
            label = str(len(people[-1].turns))
            role, speaker = (names[mark].lower(), "") if name == "assisted" else ("user", names[mark])
            people[-1].turns.append(Turn(label, f"{day:%F}", role, text, day, speaker))
            for tag in tags:
                labelled[tag].add(label)
    return people


def with_facts(talker: Person, other: Person) -> Person:
    """One person's turns beside another's facts, with the questions about both."""
    facts = [replace(fact, labels=tuple(f"fact-{label}" for label in fact.labels)) for fact in other.facts]
    asked = [replace(each, evidence=frozenset(f"fact-{label}" for label in each.evidence)) for each in other.questions]
    return Person(talker.name, talker.turns, facts, [*talker.questions[::3], *asked])


def read_topics() -> list[list[list[str]]]:
    """For each topic, its questions and the statements that answer them."""
    return [[half.split(" | ") for half in line.split(" => ")] for line in _lines("topics.txt")]


def personal_questions() -> list[str]:
    return _lines("personal.txt")


def general_questions(use: Use) -> list[str]:
    return [line for number, line in enumerate(_lines("general.txt")) if USES[number % len(USES)] == use]


def off_topic_questions(person: Person, use: Use, count: int) -> list[str]:
    """General ones in this person's language."""
    chinese = bool(HAN.search(person.questions[0].text))
    lines = [each for each in general_questions(use) if bool(HAN.search(each)) == chinese]
    return random.Random(person.name).sample(lines, min(count, len(lines)))


def _lines(name: str) -> list[str]:
    return [line for line in (FOLDER / name).read_text(encoding="utf-8").splitlines() if line[:1] not in "#"]
