"""Readers for the public sets, which are given by path. docs/benchmarks.md has their sources and licences."""

import json
import lzma
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from benchmarks.sets import Fact, Person, Question, Turn

LOCOMO_CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}
# The place of the one person of LifeBench who is fitted on. The others are for measuring.
LIFEBENCH_FITTED = 1
_TURN_ID = re.compile(r"D:?(\d+):(\d+)")


def read_locomo(path: Path) -> list[Person]:
    """A conversation is one user. The first speaker is given the user's role and the second the assistant's."""
    return [_locomo_person(sample) for sample in json.loads(path.read_text(encoding="utf-8"))]


def read_histories(path: Path, name: str) -> list[Person]:
    """REALTALK or LifeBench, as a line of `messages` and `questions` for each user."""
    people = []
    for number, record in enumerate(read_records(path)):
        turns = [
            Turn(
                *(str(position), str(said["session"]), said["role"], said["content"]),
                *(datetime.fromisoformat(said["created_at"]), said.get("name") or ""),
            )
            for position, said in enumerate(record["messages"])
        ]
        questions = [Question.from_record(each) for each in record["questions"] if each["evidence"]]
        people.append(Person(f"{name}-{number}", turns, questions=questions))
    return people


def read_records(path: Path) -> list[Any]:
    """JSON Lines, which may be compressed with xz."""
    with (lzma.open if path.suffix == ".xz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def read_memorybank(history: Path, questions: Path, labels: Path) -> list[Person]:
    asked = {}
    for line in questions.read_text(encoding="utf-8").splitlines():
        asked |= {name.strip(): texts for name, texts in json.loads(line or "{}").items()}
    positions = {name.strip(): lists for name, lists in json.loads(labels.read_text(encoding="utf-8")).items()}
    people = []
    for name, record in json.loads(history.read_text(encoding="utf-8")).items():
        person = Person(name.strip(), _memorybank_turns(record["history"]))
        for text, evidence in zip(asked.get(person.name, []), positions.get(person.name, []), strict=False):
            if evidence:
                person.questions.append(Question(text, frozenset(map(str, evidence)), "single-hop"))
        people.append(person)
    return people


def _locomo_person(sample: dict[str, Any]) -> Person:
    talk, person = sample["conversation"], Person(sample["sample_id"])
    for session in (key for key in talk if re.fullmatch(r"session_\d+", key)):
        at = datetime.strptime(talk[f"{session}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        for turn in talk[session]:
            role = "user" if turn["speaker"] == talk["speaker_a"] else "assistant"
            person.turns.append(Turn(turn["dia_id"], session, role, turn["text"], at, turn["speaker"]))
        for observed in sample.get("observation", {}).get(f"{session}_observation", {}).values():
            person.facts += [Fact(_turn_ids(str(sources)), text, at) for text, *sources in observed]
    known = {turn.label for turn in person.turns}
    for item in sample["qa"]:
        evidence = frozenset(_turn_ids(" ".join(item.get("evidence", [])))) & known
        if evidence and item["category"] in LOCOMO_CATEGORIES:
            person.questions.append(Question(item["question"], evidence, LOCOMO_CATEGORIES[item["category"]]))
    return person


def _turn_ids(text: str) -> tuple[str, ...]:
    return tuple(f"D{int(session)}:{int(turn)}" for session, turn in _TURN_ID.findall(text))


def _memorybank_turns(history: dict[str, list[dict[str, str]]]) -> list[Turn]:
    turns: list[Turn] = []
    for day in sorted(history):
        at = datetime.fromisoformat(day).replace(hour=12, tzinfo=UTC)
        for exchange in history[day]:
            turns.append(Turn(str(len(turns)), day, "user", exchange["query"], at))
            turns.append(Turn(str(len(turns)), day, "assistant", exchange["response"], at))
    return turns
