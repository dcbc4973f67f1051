"""ShareGPT: an object with `conversations`, each turn with `from` and `value`. Raw dumps hold the page's HTML."""

import re
from collections.abc import Iterator
from html.parser import HTMLParser
from typing import Any

from memories.transfer.formats.openai_chat import read_turns
from memories.transfer.formats.times import Times
from memories.transfer.records import Record

NAME = "sharegpt"
_KEYS = ("conversations", "conversation", "items")
_PAGE_MARKUP = re.compile(
    r'\s*(?:\d+ / \d+\s*)?<div class="[^"]*\b(?:markdown|whitespace-pre-wrap)\b|<p>.*</p>\s*$', re.S
)
_BLOCKS = {"p", "div", "br", "li", "tr", "pre", "h1", "h2", "h3", "h4"}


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
    page = _PageText()
    try:
        page.feed(value[value.index("<") :])
        page.close()
    except AssertionError:  # How HTMLParser reports a declaration that it can't read.
        return turn
    return {**turn, "value": re.sub(r"\n{3,}", "\n\n", "".join(page.pieces))}


class _PageText(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._in_button = False

    def handle_starttag(self, tag: str, attrs: Any) -> None:
        self._in_button |= tag == "button"
        if tag in _BLOCKS:
            self.pieces.append("\n")

    def handle_endtag(self, tag: str) -> None:
        self._in_button &= tag != "button"

    def handle_data(self, data: str) -> None:
        if not self._in_button:
            self.pieces.append(data)
