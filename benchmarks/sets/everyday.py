"""Small users in English and Chinese, with questions that need one statement and questions that need none."""

import random
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.sets import Fact, Person, Question, Turn

SIZES = (2, 5, 12, 30)
START = datetime(2025, 6, 2, 9, tzinfo=UTC)


def generate_everyday(seed: int = 1) -> list[Person]:
    """Each statement is a fact, and also a turn that the assistant acknowledges with small talk."""
    people = []
    for language in ("en", "zh"):
        pairs = [line.split(" | ") for line in _lines(language) if " | " in line]
        small_talk = [line[2:] for line in _lines(language) if line.startswith("= ")]
        for size in SIZES:
            rng, person = random.Random(f"{seed}/{language}/{size}"), Person(f"{language}-{seed}-{size}")
            for number, (statement, question) in enumerate(rng.sample(pairs, size)):
                label, session, at = str(number), f"day-{number // 4}", START + timedelta(days=number // 4)
                person.facts.append(Fact((label,), statement, at))
                person.turns.append(Turn(label, session, "user", statement, at))
                person.turns.append(Turn(f"reply-{number}", session, "assistant", rng.choice(small_talk), at))
                person.questions.append(Question(question, frozenset({label}), language))
            people.append(person)
    return people


def off_topic_questions(chinese: bool) -> list[str]:
    return [line[2:] for line in _lines("zh" if chinese else "en") if line.startswith("? ")]


def _lines(language: str) -> list[str]:
    text = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8")
    return text.partition(f"\n[{language}]\n")[2].partition("\n[")[0].splitlines()
