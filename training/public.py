"""Examples from public sets, which are given by path and never copied. Few are taken, since their phrases repeat."""

import json
import lzma
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, pairwise
from pathlib import Path
from random import Random
from typing import Any

from memories.providers.judges.labels import LASTING, Label, Relation
from memories.text.sentences import split_sentences
from memories.text.tokens import terms
from training.examples import BOTH_HOLD, PASSING, Pair, Sentence

# Memora's people in alphabetical order: these last ones are left for the benchmark.
HELD_OUT_PEOPLE = 3
LIFEBENCH_PEOPLE = 2
# So many of RealMem's first people are left for counting false requests to forget.
REALMEM_HELD_OUT = 4


_SPEAKER = re.compile(r"(?i)\b(?:i|my|me|we|our)\b|[我咱\d爸妈]")
_NAMING = re.compile(r"(?i)\b(?:he|she|his|her|named?)\b|\[")
_FORGETS = re.compile(r"(?i)forg[eo]t|忘")
Session = dict[str, Any]


def read_lines(path: Path) -> list[Any]:
    with (lzma.open if path.suffix == ".xz" else open)(path, "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def memora_people(path: Path) -> list[list[Session]]:
    people = defaultdict(list)
    for session in read_lines(path):
        people[session["persona"]].append(session)
    return [people[name] for name in sorted(people)]


def memora_sentences(path: Path, random: Random) -> list[Sentence]:
    liked, idle = [], []
    for session in (one for person in memora_people(path)[:-HELD_OUT_PEOPLE] for one in person):
        turns = session["conversation"]
        if session["session_type"] == "preference" and (said := _naming(session, session["operation_details"]["item"])):
            liked.append(Sentence("en", (Label.PREFERENCE,), said, change=session["operation"] != "add"))
        elif session["session_type"] == "no_memory":
            idle += [
                Sentence("en", PASSING, turn["message"], previous=f"A: {_sentences(before['message'])[-1]}")
                for before, turn in pairwise(turns)
                if turn["speaker"] == "user_agent" and before["message"].strip() and len(turn["message"]) < 140
            ]
    return random.sample(liked, min(len(liked), 160)) + random.sample(idle, min(len(idle), 220))


def memora_pairs(path: Path, random: Random) -> list[Pair]:
    pairs = [pair for person in memora_people(path)[:-HELD_OUT_PEOPLE] for pair in _preference_pairs(person, random)]
    return random.sample(pairs, min(len(pairs), 700))


def crosswoz_sentences(path: Path, random: Random) -> list[Sentence]:
    turns = [
        Sentence("zh", PASSING, turn["content"], previous=f"A: {before['content']}" * (len(before["content"]) < 30))
        for chat in read_lines(path)
        for before, turn in pairwise(chat)
        if turn["role"] == "user" and len(turn["content"]) < 40
    ]
    return random.sample(turns, min(len(turns), 120))


def persona_sentences(path: Path, random: Random) -> list[Sentence]:
    """Each speaker's listed facts, and the chatter between them: sentences that do not speak of their speaker."""
    chats = read_lines(path)
    facts = [line for chat in chats for line in chat["user 1 personas"].splitlines() if _SPEAKER.search(line)]
    turns = (line.partition(": ")[2] for chat in chats for line in chat["Best Generated Conversation"].splitlines())
    idle = sorted({one for turn in turns for one in _sentences(turn) if _is_idle(one) and not _NAMING.search(one)})
    chosen = ((LASTING, random.sample(facts, 100)), (PASSING, random.sample(idle, 400)))
    return [Sentence("en", labels, text, change=False) for labels, own in chosen for text in own]


def lifebench_sentences(path: Path, random: Random) -> list[Sentence]:
    """From words to an assistant, which the set dates to midnight: sentences that do not speak of their speaker."""
    said = (
        one
        for person in read_lines(path)[:LIFEBENCH_PEOPLE]
        for one in person["messages"]
        if "T00:00:00" in one["created_at"]
    )
    idle = sorted(
        {one for message in said for one in _sentences(message["content"]) if _is_idle(one) and len(one) < 36}
    )
    return [Sentence("zh", PASSING, text, change=False) for text in random.sample(idle, 350)]


def persona_pairs(path: Path, random: Random) -> list[Pair]:
    """A speaker's later words on something that they have spoken of. In these chats nothing changes."""
    pairs = []
    for chat in read_lines(path):
        lines = (line.partition(": ") for line in chat["Best Generated Conversation"].splitlines())
        said = [one for who, _, turn in lines if who == "User 1" for one in _sentences(turn) if _SPEAKER.search(one)]
        pairs += _on_one_thing("en", [*chat["user 1 personas"].splitlines(), *said], random)
    return random.sample(pairs, min(len(pairs), 600))


def lifebench_pairs(path: Path, random: Random) -> list[Pair]:
    """Notes on one thing, a few days apart. Nearly always the later one goes on from the earlier."""
    pairs = []
    for person in read_lines(path)[:LIFEBENCH_PEOPLE]:
        said = [one for message in person["messages"] for one in _sentences(message["content"]) if 10 < len(one) < 36]
        for start in range(0, len(said), 20):
            pairs += _on_one_thing("zh", said[start : start + 60], random)
    return random.sample(pairs, min(len(pairs), 300))


def _on_one_thing(language: str, said: list[str], random: Random) -> list[Pair]:
    """One pair, if any two of the sentences share some of their words but not most."""
    words = {one: set(terms(one)) for one in said if len(one) < 110 and "[" not in one}
    near = [(old, new) for old, new in combinations(words, 2) if 0 < len(words[old] & words[new]) < len(words[new]) / 2]
    return [Pair(language, (*BOTH_HOLD, Relation.SAME), *random.choice(near))] if near else []


def _is_idle(sentence: str) -> bool:
    return not _SPEAKER.search(sentence) and len(sentence) < 90


def _preference_pairs(sessions: list[Session], random: Random) -> Iterator[Pair]:
    """A preference against what ended it, and against a statement about another item of its kind."""
    held: dict[str, dict[str, str]] = defaultdict(dict)
    for session in (one for one in sessions if one["session_type"] == "preference"):
        details = session["operation_details"]
        kind, ended = held[details["subcategory"]], details.get("old_item") or details["item"]
        old = kind.pop(ended, "")
        if not (said := _naming(session, details["item"])):
            continue
        # The server shows the judge a statement alone, or in its whole message.
        new = random.choice([said, *(turn["message"] for turn in session["conversation"] if said in turn["message"])])
        if old and session["operation"] != "add" and ended.lower() in new.lower():
            yield Pair("en", (Relation.REPLACES,), old, new)
        if kind:
            yield Pair("en", BOTH_HOLD, random.choice(list(kind.values())), new)
        if session["operation"] != "delete":
            kind[details["item"]] = said


def _naming(session: Session, item: str) -> str:
    """The user's first marked sentence that names the item."""
    marked = (turn for turn in session["conversation"] if turn["share_memory"] and turn["speaker"] == "user_agent")
    return next((one for turn in marked for one in _sentences(turn["message"]) if item.lower() in one.lower()), "")


def _sentences(text: str) -> list[str]:
    return [span.of(text) for span in split_sentences(text)]


def ordinary_sentences(
    memora: Path | None, lifebench: Path | None, personas: Path | None, realmem: Path | None, random: Random
) -> list[str]:
    """Sentences that ask nothing to be forgotten. Memora's sessions that delete something are left out."""
    sessions = [one for person in memora_people(memora)[:-HELD_OUT_PEOPLE] for one in person] if memora else []
    turns = [turn["message"] for one in sessions if one["operation"] != "delete" for turn in one["conversation"]]
    people = read_lines(lifebench)[:LIFEBENCH_PEOPLE] if lifebench else []
    turns += (message["content"] for person in people for message in person["messages"])
    chats = (chat["Best Generated Conversation"] for chat in (read_lines(personas) if personas else []))
    turns += (line.partition(": ")[2] for chat in chats for line in chat.splitlines())
    sentences = sorted({sentence for turn in turns for sentence in _sentences(turn)})
    forgetful = [sentence for sentence in sentences if _FORGETS.search(sentence)]
    # RealMem's people argue with their assistant at length, which the other sets' never do.
    dialogues = (
        one for person in (read_lines(realmem) if realmem else [])[REALMEM_HELD_OUT:] for one in person["dialogues"]
    )
    said = (turn["content"] for one in dialogues for turn in one["dialogue_turns"] if turn["speaker"] == "User")
    argued = sorted({sentence for turn in said for sentence in _sentences(turn)})
    return [*forgetful, *random.sample(sentences, min(len(sentences), 60_000)), *argued]


def whole_messages(memora: Path | None, lifebench: Path | None, personas: Path | None, random: Random) -> list[str]:
    """Some of each set's, with no labels. LifeBench's are by the people whom no benchmark reads."""
    sessions = [one for person in memora_people(memora)[:-HELD_OUT_PEOPLE] for one in person] if memora else []
    turns = [turn["message"] for one in sessions for turn in one["conversation"] if turn["speaker"] == "user_agent"]
    people = read_lines(lifebench)[LIFEBENCH_PEOPLE:] if lifebench else []
    notes = [message["content"] for person in people for message in person["messages"]]
    chats = (chat["Best Generated Conversation"] for chat in (read_lines(personas) if personas else []))
    lines = [line.partition(": ")[2] for chat in chats for line in chat.splitlines()]
    return [text for own in (turns, notes, lines) for text in random.sample(own, min(len(own), 1500))]


def chatty_pairs(messages: list[str], random: Random) -> Iterator[tuple[str, str]]:
    """With no labels: each message, after a sentence about its speaker that shares words with it."""
    own = [one for text in messages for one in _sentences(text) if _SPEAKER.search(one) and len(one) < 160]
    words = {one: set(terms(one)) for one in own}
    for text in filter(_SPEAKER.search, messages):
        held, others = set(terms(text[:240])), (one for one in random.choices(own, k=200) if one not in text)
        yield max(others, key=lambda one: len(held & words[one]) / (len(words[one]) + 4), default=text), text
