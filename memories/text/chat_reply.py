"""Gathers the assistant's message from a chat completion's bytes, streamed or whole, as they go by.

Nothing here raises: what can't be read is left out, since the bytes go on to a client that may understand them.
"""

import json
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

MAX_TOOL_CALLS = 256


@dataclass
class _Call:
    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)


class ReplyReader:
    """Of several choices it reads the first. `done` is set once a stream has said that it is over."""

    def __init__(self, *, streamed: bool) -> None:
        self.streamed, self.done = streamed, False
        self.usage: dict[str, Any] = {}
        self._unread = bytearray()
        self._texts: defaultdict[str, list[str]] = defaultdict(list)
        self._calls: defaultdict[Any, _Call] = defaultdict(_Call)

    def feed(self, part: bytes) -> None:
        self._unread += part
        if self.streamed and (b"\n" in part or b"\r" in part):
            lines = self._unread.splitlines()
            self._unread = bytearray() if part.endswith((b"\n", b"\r")) else lines.pop()
            for line in lines:
                self._read_line(line)

    def finish(self) -> dict[str, Any] | None:
        """The message, or as much of it as arrived. None if it has neither words nor calls."""
        (self._read_line if self.streamed else self._read_json)(self._unread)
        self._unread = bytearray()
        said: dict[str, Any] = {name: "".join(parts) for name, parts in self._texts.items()}
        if self._calls:
            said["tool_calls"] = [
                {"id": one.id, "type": "function", "function": {"name": one.name, "arguments": "".join(one.arguments)}}
                for one in self._calls.values()
            ]
        return {"role": "assistant", "content": None, **said} if said else None

    def _read_line(self, line: bytearray) -> None:
        if line.startswith(b"data:"):
            self.done |= line[5:].strip() == b"[DONE]"
            self._read_json(line[5:])

    def _read_json(self, data: bytearray) -> None:
        with suppress(ValueError, RecursionError, AttributeError, TypeError):
            reply = json.loads(data)
            if isinstance(reply.get("usage"), dict):
                self.usage = reply["usage"]
            for choice in reply.get("choices") or ():
                if not choice.get("index"):
                    self._read_message(choice.get("delta") or choice.get("message") or {})

    def _read_message(self, message: dict[str, Any]) -> None:
        for name in ("content", "refusal"):
            value = message.get(name)
            parts = [one.get("text") for one in value] if isinstance(value, list) else [value]
            if text := "".join(part for part in parts if isinstance(part, str)):
                self._texts[name].append(text)
        for given in message.get("tool_calls") or ():
            if len(self._calls) <= MAX_TOOL_CALLS:
                self._read_call(given)

    def _read_call(self, given: dict[str, Any]) -> None:
        """A call's pieces share an index. Some servers give none, or the same to all, so a new id starts a new call."""
        index, call_id = given.get("index"), given.get("id")
        earlier = [key for key in self._calls if key[0] == index]
        key = (index, call_id) if call_id or not earlier else earlier[-1]
        call, function = self._calls[key], given.get("function") or {}
        call.id, call.name = call.id or str(call_id or ""), call.name or str(function.get("name") or "")
        if arguments := function.get("arguments"):
            call.arguments.append(arguments if isinstance(arguments, str) else json.dumps(arguments))
