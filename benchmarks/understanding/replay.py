"""Stands in for a chat model, with replies that a model gave to prompts which were written down beforehand.

A prompt lists the memories that earlier replies made, so no one round of answers fits a whole run. In the first round,
the user's earlier messages stand for those memories. Replies are therefore replayed message by message, and a target
counts only if the pipeline then shows a memory that came from it. A later round holds prompts as a replay sent them.
"""

import hashlib
import json
import shutil
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

from memories.providers.prompts.extraction import Extraction, extraction_prompt
from memories.providers.prompts.formats import with_shape
from memories.text.token_count import count_tokens
from memories.text.tokens import terms

PROMPTS_A_FILE = 45
SAME_WORDS = 0.6

Item = dict[str, Any]


@dataclass(frozen=True)
class Answered:
    """What a reply said of one message, and the text of each memory that its prompt showed."""

    facts: list[Item]
    known: dict[str, str]


class Recording:
    """A folder of `chats.jsonl`, `system.txt`, `prompts-*.jsonl` and `replies-*.jsonl`."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.chats, self.counts = folder, folder / "chats.jsonl", Counter[str]()
        self._unanswered: dict[str, Item] = {}
        self._by_message: dict[str, Answered] = {}
        self._sources: dict[str, str] = {}
        self._replies = {line["id"]: Extraction(**line["reply"]).model_dump() for line in self._lines("replies")}
        for prompt in self._lines("prompts"):
            if prompt["id"] in self._replies:
                self._learn(prompt["user"], self._replies[prompt["id"]])

    @property
    def has_replies(self) -> bool:
        return bool(self._by_message)

    def prepare(self, chats: Path) -> None:
        """The first round: a prompt for each day of each chat. No label is used."""
        self.folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(chats, self.chats)
        system = with_shape(extraction_prompt([], []), Extraction)[0]["content"]
        (self.folder / "system.txt").write_text(system, encoding="utf-8")
        for chat in map(json.loads, chats.read_bytes().splitlines()):
            earlier: list[Item] = []
            for _, day in groupby(chat["messages"], lambda message: message["day"]):
                messages = [{"id": f"m{number}", **_as_sent(one)} for number, one in enumerate(day, 1)]
                data = {"known": list(earlier), "messages": messages}
                self._unanswered[_key(data)] = data
                earlier += [{"id": f"k{n}", "text": one["text"]} for n, one in enumerate(messages, len(earlier) + 1)]

    def answer(self, body: Item) -> Item:
        if body["response_format"]["json_schema"]["name"] != "Extraction":
            return {}
        system, user = (message["content"] for message in body["messages"])
        data = json.loads(user)
        self.counts.update({"calls": 1, "messages sent": len(data["messages"])})
        is_current = system == (self.folder / "system.txt").read_text(encoding="utf-8")
        self.counts["calls whose system prompt has changed since"] += not is_current
        if reply := self._replies.get(_key(data)):
            self.counts["calls answered exactly as sent"] += 1
        else:
            self._unanswered[_key(data)] = data
            reply = {"memories": [fact for one in data["messages"] for fact in self._facts(one, data["known"])]}
        self.counts["tokens read, by estimate"] += count_tokens(system + user)
        self.counts["tokens written, by estimate"] += count_tokens(json.dumps(reply, ensure_ascii=False))
        return reply

    def write_prompts(self) -> list[str]:
        """Those that have no exact reply, as a new round. They are in the order of their hashes, not of the chats."""
        rounds = len(list(self.folder.glob("prompts-*-01.jsonl")))
        prompts, paths = [{"id": key, "user": data} for key, data in sorted(self._unanswered.items())], []
        for part, start in enumerate(range(0, len(prompts), PROMPTS_A_FILE), 1):
            paths.append(self.folder / f"prompts-{rounds + 1:02}-{part:02}.jsonl")
            lines = (json.dumps(one, ensure_ascii=False) + "\n" for one in prompts[start : start + PROMPTS_A_FILE])
            paths[-1].write_text("".join(lines), encoding="utf-8")
        return list(map(str, paths))

    def _lines(self, kind: str) -> Iterator[Item]:
        for path in sorted(self.folder.glob(f"{kind}-*.jsonl")):
            for number, line in enumerate(path.read_bytes().splitlines(), 1):
                try:
                    yield from [json.loads(line)] if line.strip() else []
                except ValueError as error:
                    raise SystemExit(f"{path}, line {number}: {error}") from None

    def _learn(self, data: Item, reply: Item) -> None:
        known = {memory["id"]: memory["text"] for memory in data["known"]}
        for message in data["messages"]:
            facts = [fact for fact in reply["memories"] if fact["message"] == message["id"]]
            self._by_message[message["text"]] = Answered(facts, known)
            self._sources |= {fact["content"]: message["text"] for fact in facts if fact["content"]}

    def _facts(self, message: Item, known: list[Item]) -> Iterator[Item]:
        # The pipeline leaves out a sentence that is hidden or off the record.
        parts = message["text"].split("\n")
        whole = next((text for text in self._by_message if all(part in text for part in parts)), "")
        answered = self._by_message.get(message["text"]) or self._by_message.get(whole) or Answered([], {})
        self.counts["messages with no reply"] += not whole
        for fact in answered.facts:
            now = [self._counterparts(answered.known[key], known) for key in fact["target"] if key in answered.known]
            self.counts["targets that were not shown"] += sum(not keys for keys in now)
            self.counts["targets that stood for several memories"] += sum(len(keys) > 1 for keys in now)
            yield fact | {"message": message["id"], "target": [key for keys in now for key in keys]}

    def _counterparts(self, text: str, known: list[Item]) -> list[str]:
        """Of the memories shown now: this one, or those drawn from this message, or the same in other words."""
        if same := [one["id"] for one in known if one["text"] == text]:
            return same
        source = text if text in self._by_message else self._source(text)
        drawn = [one for one in known if source and self._source(one["text"]) == source]
        if text not in self._by_message:
            drawn = sorted(drawn, key=lambda one: _share(one["text"], text))[-1:]
        return [one["id"] for one in drawn]

    def _source(self, memory: str) -> str:
        """The message that a memory came from. The pipeline may have dated it, or kept the speaker's own words."""
        best = max(self._sources, key=lambda content: (content == memory, _share(content, memory)), default="")
        said = max(self._by_message, key=lambda text: _share(memory, text))
        if best and _share(best, memory) >= max(_share(memory, said), SAME_WORDS):
            return self._sources[best]
        return said if _share(memory, said) >= SAME_WORDS else ""


def _as_sent(message: Item) -> Item:
    is_question = message.get("before", "").endswith(("?", "？"))
    return ({"asked": message["before"]} if is_question else {}) | {"text": message["text"].strip()}


def _key(data: Item) -> str:
    return hashlib.sha256(json.dumps(data).encode()).hexdigest()[:10]


@cache
def _words(text: str) -> frozenset[str]:
    return frozenset(terms(text))


def _share(text: str, other: str) -> float:
    """Of the text's words, those that the other has."""
    return len(_words(text) & _words(other)) / (len(_words(text)) or 1)
