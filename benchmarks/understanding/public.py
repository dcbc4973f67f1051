"""The same questions on public sets, which are given by path."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.harness.client import Client
from benchmarks.sets import Turn
from benchmarks.sets.public import read_locomo
from benchmarks.understanding.tally import Tally, are_retired, learn, naming
from training.public import HELD_OUT_PEOPLE, Session, memora_people


def measure_locomo(client: Client, path: Path) -> Tally:
    """No part of LoCoMo is trained on. A turn holds a fact if one of the set's own observations cites it."""
    tally = Tally()
    for person in read_locomo(path):
        learned = learn(client, person.name, person.turns)
        cited = {label for fact in person.facts for label in fact.labels}
        for turn in (turn for turn in person.turns if turn.role == "user"):
            is_cited = turn.label in cited
            tally.count(f"{'cited' if is_cited else 'other'} turns kept", learned[turn.label], wanted=is_cited)
            for memory in learned[turn.label]:
                tally.count("memories superseded", are_retired([memory]), wanted=False)
    return tally


def measure_memora(client: Client, path: Path) -> Tally:
    """The sessions about preferences, of the people who are left out of training."""
    tally = Tally()
    for person in memora_people(path)[-HELD_OUT_PEOPLE:]:
        sessions = [session for session in person if session["session_type"] == "preference"]
        learned = learn(client, person[0]["persona"], [turn for session in sessions for turn in _turns(session)])
        held = {}
        for session in sessions:
            details, made = session["operation_details"], learned[str(session["session_id"])]
            ended = details.get("old_item") or details["item"]
            if session["operation"] == "add":
                tally.count("preferences kept", naming(made, details["item"]), wanted=True)
            elif ended in held:
                tally.count("retired when given up", are_retired(held.pop(ended)[:1]), wanted=True)
            if session["operation"] != "delete":
                held[details["item"]] = naming(made, details["item"])[::-1]
        for memories in filter(None, held.values()):
            tally.count("still held, but superseded", are_retired(memories), wanted=False)
    return tally


def _turns(session: Session) -> list[Turn]:
    name = str(session["session_id"])
    at = datetime.fromisoformat(session["date"]).replace(tzinfo=UTC) + timedelta(minutes=int(name))
    return [
        Turn(name, name, "user" if turn["speaker"] == "user_agent" else "assistant", turn["message"], at)
        for turn in session["conversation"]
        if turn["message"].strip()
    ]
