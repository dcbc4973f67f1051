"""ShareGPT: an object with `conversations`, each turn with `from` and `value`. Raw dumps hold the page's HTML."""

import re
from collections.abc import Iterator
from typing import Any

from memories.transfer.formats.documents import Heading
from memories.transfer.formats.html import html_lines
from memories.transfer.formats.openai_chat import read_turns
from memories.transfer.formats.times import Times
from memories.transfer.records import Record, UnreadableFile

NAME = "sharegpt"
_KEYS = ("conversations", "conversation", "items")
_PAGE_MARKUP = re.compile(
    r'\s*(?:\d+ / \d+\s*)?<div class="[^"]*\b(?:markdown|whitespace-pre-wrap)\b|<p>.*</p>\s*$', re.S
)


def matches(item: dict[str, Any]) -> bool:
    return any(isinstance(item.get(key), list) for key in _KEYS)


def read(item: dict[str, Any], times: Times) -> Iterator[Record]:
    key = next(key for key in _KEYS if isinstance(item.get(key), list))
    turns = list(item[key])
    if item.get("system"):
        turns.insert(0, {"from": "system", "value": item["system"]})
    if isinstance(item.get("chosen"), dict):
        turns.append(item["chosen"])
    outer = {name: value for name, value in item.items() if name != key}
    yield read_turns(outer, [_without_markup(turn) for turn in turns], times)


def _without_markup(turn: Any) -> Any:
    """Only an answer that is wholly the chat page's markup is changed: people also talk about HTML."""
    value = turn.get("value") if isinstance(turn, dict) and turn.get("from") == "gpt" else None
    if not isinstance(value, str) or not _PAGE_MARKUP.match(value):
        return turn
    try:
        lines = [line.title if isinstance(line, Heading) else line for line in html_lines(value[value.index("<") :])]
    except UnreadableFile:
        return turn
    return {**turn, "value": re.sub(r"\n{3,}", "\n\n", "\n".join(lines))}
