"""Sessions of Memora (geniesinc, Apache-2.0) recast as two named people's chat, with questions made from its labels."""

import random
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from benchmarks.sets import Person, Question, Turn
from benchmarks.sets.public import read_records

PREFERENCES, ACTIVITIES = 20, 12
LISTS = {
    "actors": "Which actors does {} have an opinion on?",
    "directors": "Which film directors has {} talked about?",
    "authors": "Which authors has {} read?",
    "artists": "Which musicians does {} like or dislike?",
    "genres": "What genres does {} like or dislike?",
    "topics": "What does {} like to read about?",
    "already_watched_list": "What movies has {} seen?",
    "already_read_list": "What books has {} read?",
    "already_listened_list": "What albums has {} listened to?",
    "decades": "Which era of music does {} prefer?",
    "destination_types": "What kind of places does {} like to travel to?",
    "regions": "Which parts of the world interest {}?",
    "climates": "What weather does {} prefer?",
    "todo_list": "What tasks does {} need to do?",
    "calendar_event": "What appointments does {} have coming up?",
}


def add_memora(path: Path, people: list[Person]) -> None:
    """Give each pair of speakers the sessions of one of Memora's people. Either of the two may take the user's part."""
    sessions = defaultdict(list)
    for session in read_records(path):
        sessions[session["persona"]].append(session)
    for number, (person, own) in enumerate(zip(people, sessions.values(), strict=False)):
        rng, evidence = random.Random(number), defaultdict(set)
        for session in _sample(rng, own):
            user, other = rng.sample(person.name.split(), 2)
            at, shared = datetime.fromisoformat(session["date"]).replace(hour=12, tzinfo=UTC), []
            for turn in session["conversation"]:
                label, name = str(len(person.turns)), user if turn["speaker"] == "user_agent" else other
                person.turns.append(Turn(label, str(session["session_id"]), "user", turn["message"], at, name))
                shared += [label] if turn["share_memory"] and name == user else []
            for question in _questions(rng, session, user, f"{at.day} {at:%B %Y}"):
                evidence[question].update(shared[:1])
        person.questions += [Question(text, frozenset(labels), "memora") for text, labels in evidence.items() if labels]


def _sample(rng: random.Random, sessions: list[dict[str, Any]]) -> list[dict[str, Any]]:
    added = [session for session in sessions if session["operation"] == "add"]
    preferences = [session for session in added if session["session_type"] == "preference"]
    activities = [session for session in added if session["session_type"] == "activity" and _topic(session)]
    chosen = rng.sample(preferences, min(PREFERENCES, len(preferences))) + rng.sample(activities, ACTIVITIES)
    return sorted(chosen, key=lambda session: session["session_id"])


def _topic(session: dict[str, Any]) -> str | None:
    return session["operation_details"].get("subcategory") or session["operation_details"].get("category")


def _questions(rng: random.Random, session: dict[str, Any], name: str, day: str) -> Iterator[str]:
    topic, item = _topic(session), session["operation_details"]["item"]
    if topic in LISTS:
        yield LISTS[topic].format(name)
    if topic == "food_expenses":
        yield f"How much did {name} pay for {item['expense_type']} on {day}?"
    if topic == "step_tracker":
        yield f"How far did {name} walk on {day}?"
    if topic == "todo_list":
        yield f"When did {name} plan to {item['description'].lower()}?"
    if session["session_type"] == "preference" and rng.random() < 0.4:
        yield f"How does {name} feel about {item}?"
