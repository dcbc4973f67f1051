"""Streams the items of JSON: an array, one value a line, or an object that wraps arrays."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from memories.transfer import limits
from memories.transfer.files.text import ItemTooLong, Text
from memories.transfer.records import Failed, Item, Position, UnreadableFile

_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
_START = re.compile(r'[\s\ufeff]*(\{\s*["}]|\[\s*[\[{"\]])')
_LISTS = {"results", "memories", "items", "data", "records", "rows", "messages", "conversations", "sessions", "chats"}
_LISTS |= {"记忆", "数据", "消息", "对话"}
# An object smaller than this is decoded in one go, to see whether it is an item or a wrapper.
_LOOK_AHEAD = 2 * limits.MIB


@dataclass(frozen=True)
class Wrapped:
    """An element of a wrapper's array, with the array's key and the wrapper's plain fields."""

    value: Any
    key: str
    outer: dict[str, Any]


class _Malformed(UnreadableFile):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"The JSON is not valid at line {line}: {cause}.")


def looks_like_json(head: str) -> bool:
    return bool(_START.match(head))


def is_one_value_a_line(head: str, suffix: str) -> bool:
    lines = [line.strip().lstrip("\ufeff") for line in head.split("\n", 200)[:200]]
    lines = [line for line in lines if line]
    if not lines or lines[0] in ("[", "{", "[{"):
        return False
    if len(lines) > 1 and _is_json(lines[0]):
        return True
    if lines[0].startswith("["):
        return False
    return suffix in (".jsonl", ".ndjson") or (len(lines) > 2 and all(_is_json(line) for line in lines[1:3]))


def _is_json(line: str) -> bool:
    try:
        return isinstance(_DECODER.decode(line), dict | list)
    except (ValueError, RecursionError):
        return False


def json_lines(text: Text, start: Position) -> Iterator[Item]:
    """A malformed line fails alone. A value may run over several lines."""
    text.skip_to(start.offset)
    number = start.item
    while text.next_character():
        line = text.line
        if text.head(1) == ",":
            text.advance(1)
            continue
        try:
            value = _take(text)
        except _Malformed:
            value = Failed("The line is not valid JSON.")
            text.advance(len(text.peek_line()))
        number += 1
        yield Item(f"line {line}", value, Position(item=number, offset=text.offset))


def json_items(text: Text, start: Position) -> Iterator[Item]:
    reader = _Reader(text, start)
    for line, value, container in reader.values():
        reader.count += 1
        if text.offset > start.offset:
            end = Position(item=reader.count, offset=text.offset, container=container)
            yield Item(f"item {reader.count} (line {line})", value, end)


class _Reader:
    def __init__(self, text: Text, start: Position) -> None:
        self.text = text
        self.start = start
        self.count = 0

    def values(self) -> Iterator[tuple[int, Any, int]]:
        text = self.text
        while first := text.next_character():
            if first == "[":
                yield from self._elements()
            elif first != "{":
                raise _Malformed(text.line, "an array or an object should begin here")
            else:
                yield from self._object()

    def _object(self) -> Iterator[tuple[int, Any, int]]:
        text, line = self.text, self.text.line
        try:
            whole, length = _peek(text, _LOOK_AHEAD)
        except ItemTooLong:
            yield from self._wrapper({})
            return
        if _is_wrapper(whole):
            yield from self._wrapper({key: value for key, value in whole.items() if _is_plain(value)})
        else:
            text.advance(length)
            yield line, whole, -1

    def _wrapper(self, outer: dict[str, Any]) -> Iterator[tuple[int, Any, int]]:
        text, first_line, streamed = self.text, self.text.line, False
        for _ in self._separated("}"):
            key = _take(text)
            if not isinstance(key, str) or text.next_character() != ":":
                raise _Malformed(text.line, "a quoted name and a colon should be here")
            text.advance(1)
            if text.next_character() == "[" and key.lower() in _LISTS:
                streamed = True
                for line, value, container in self._elements():
                    yield line, Wrapped(value, key.lower(), outer), container
            elif streamed and text.next_character() == "[":
                for _ in self._separated("]"):
                    _take(text)
            else:
                outer[key] = _take(text)
        if not streamed:
            yield first_line, outer, -1

    def _elements(self) -> Iterator[tuple[int, Any, int]]:
        text, container = self.text, self.text.offset
        for _ in self._separated("]"):
            if container == self.start.container and text.offset < self.start.offset:
                text.skip_to(self.start.offset)
                self.count = self.start.item
                continue
            yield text.line, _take(text), container

    def _separated(self, closer: str) -> Iterator[None]:
        """Steps into an array or object and stops before each member, which the caller takes."""
        text = self.text
        text.advance(1)
        while text.next_character() != closer:
            yield
            following = text.next_character()
            if following == ",":
                text.advance(1)
            elif following != closer:
                raise _Malformed(text.line, "a comma is missing" if following else "the file is cut short")
        text.advance(1)


def _is_plain(value: Any) -> bool:
    return not isinstance(value, dict | list)


def _is_wrapper(value: dict[str, Any]) -> bool:
    """A lone conversation also has a list, of turns; it is read whole, as it would be inside an array."""
    lists = {key.lower(): found for key, found in value.items() if key.lower() in _LISTS and isinstance(found, list)}
    if len(lists) == 1 and lists.keys() & {"messages", "conversations"}:
        first = next(iter(*lists.values()), None)
        return not (isinstance(first, dict) and first.keys() & {"role", "from"} and "user_id" not in first)
    return bool(lists)


def _take(text: Text) -> Any:
    value, length = _peek(text, limits.ITEM_CHARACTERS)
    text.advance(length)
    return value


def _peek(text: Text, limit: int) -> tuple[Any, int]:
    """The next value and its length. Reads on while the trouble may be only that the buffer ends."""
    while True:
        try:
            value, end = _DECODER.raw_decode(text.buffer, text.index)
            if text.exhausted or end < len(text.buffer) - 32:
                return value, end - text.index
        except json.JSONDecodeError as error:
            unfinished = error.msg.startswith("Unterminated") or error.pos >= len(text.buffer) - 32
            if text.exhausted or not unfinished:
                line = text.line + text.buffer.count("\n", text.index, error.pos)
                cut = error.msg.startswith("Unterminated") or error.pos >= len(text.buffer.rstrip())
                raise _Malformed(line, "the file is cut short" if cut else error.msg.removesuffix(" at")) from None
        except RecursionError:
            raise _Malformed(text.line, f"it is nested deeper than the limit of {limits.NESTING}") from None
        except ValueError:
            raise _Malformed(text.line, "a number is too long") from None
        if text.available > limit:
            raise ItemTooLong(text.line)
        text.fill()
