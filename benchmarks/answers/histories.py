"""Reads files in the formats of LoCoMo and LongMemEval: each user's history, and questions with their answers."""

import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from benchmarks.sets import Turn
from benchmarks.sets.public import LOCOMO_CATEGORIES


class UnreadableSet(Exception):
    pass


@dataclass(frozen=True)
class Question:
    text: str
    answer: str
    category: str
    asked_at: datetime
    answerable: bool = True


@dataclass(frozen=True)
class History:
    turns: list[Turn]
    questions: list[Question]


def read_histories(path: Path) -> list[History]:
    try:
        items = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise UnreadableSet(f"{path} can't be read as JSON: {error}") from None
    if not isinstance(items, list) or not items:
        raise UnreadableSet(f"{path} must hold a list of LoCoMo's conversations or LongMemEval's questions.")
    histories = []
    for number, item in enumerate(items, 1):
        try:
            histories.append(_longmemeval(item) if "haystack_sessions" in item else _locomo(item))
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            cause = f"{type(error).__name__}: {error}"
            raise UnreadableSet(f"Item {number} is in neither LoCoMo's format nor LongMemEval's ({cause}).") from None
    return histories


def _locomo(sample: dict[str, Any]) -> History:
    """Both speakers are people, so both are users, by name. Category 5 has no answers, and is left out as usual."""
    talk, turns = sample["conversation"], []
    for session in (key for key in talk if re.fullmatch(r"session_\d+", key)):
        at = datetime.strptime(talk[f"{session}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        for turn in talk[session]:
            picture = f" (Shares {turn['blip_caption']}.)" if turn.get("blip_caption") else ""
            turns.append(Turn("", session, "user", turn["text"] + picture, at, turn["speaker"]))
    turns.sort(key=lambda turn: turn.at)
    questions = [
        Question(item["question"], str(item["answer"]), LOCOMO_CATEGORIES[item["category"]], turns[-1].at)
        for item in sample["qa"]
        if item["category"] in LOCOMO_CATEGORIES
    ]
    return History(turns, questions)


def _longmemeval(item: dict[str, Any]) -> History:
    """Each question has a history of its own. Its sessions' ids give the evidence away, so they are numbered anew."""
    sessions = zip(item["haystack_dates"], item["haystack_sessions"], strict=True)
    turns = [
        Turn("", f"session_{number}", turn["role"], turn["content"], _time(at))
        for number, (at, session) in enumerate(sorted(sessions, key=lambda pair: _time(pair[0])), 1)
        for turn in session
        if turn["content"].strip()
    ]
    answerable = not item["question_id"].endswith("_abs")
    category = item["question_type"] if answerable else "abstention"
    asked = Question(item["question"], str(item["answer"]), category, _time(item["question_date"]), answerable)
    return History(turns, [asked])


def _time(text: str) -> datetime:
    return datetime.strptime(text, "%Y/%m/%d (%a) %H:%M").replace(tzinfo=UTC)
