"""Finds the answer in what a chat model wrote, which may be fenced, wrapped in prose, or follow its own drafts."""

import json
import re
from collections.abc import Iterator
from typing import Any, TypeVar

import json_repair
from pydantic import BaseModel, ValidationError

from memories.providers.chat.errors import ChatError
from memories.text.json_values import parse_json

Answer = TypeVar("Answer", bound=BaseModel)

MAX_REPLY_CHARACTERS = 200_000

_THINKING_TAG = "(?:think|thinking|reasoning)"
_THINKING_START = re.compile(rf"\s*<{_THINKING_TAG}>", re.IGNORECASE)
_THINKING_END = re.compile(rf"</{_THINKING_TAG}>", re.IGNORECASE)
_OPENER = re.compile(r"""\{\s*(?:["'}]|\w+\s*:|//|\Z)|\[\s*[{\]]""")
_STRUCTURE = re.compile(r'\\.|["{}\[\]]', re.DOTALL)


def read_reply(text: str | None, finish_reason: str | None, schema: type[Answer]) -> Answer:
    """The last JSON value in `text` that fits `schema`. Raises `ChatError` for a reply that is empty or unfinished."""
    # First, because repair would turn half a reply into valid JSON that holds half a fact.
    if finish_reason in ("length", "max_tokens"):
        raise _cut_off()
    if finish_reason == "content_filter":
        raise ChatError("model_refused", "The chat model's content filter stopped its reply.", retryable=False)
    if len(text or "") > MAX_REPLY_CHARACTERS:
        raise ChatError("model_reply_invalid", "The chat model's reply was too long to read.")
    answer = _without_thinking(text or "").strip()
    if not answer:
        raise ChatError("model_reply_empty", "The chat model's reply was empty.")
    for fragment in reversed(list(_json_fragments(answer))):
        try:
            return schema.model_validate(_shaped(_load(fragment), schema))
        except (ValidationError, ValueError, RecursionError):
            continue
    raise ChatError("model_reply_invalid", "The chat model's reply held no JSON of the shape that was asked for.")


def _cut_off() -> ChatError:
    return ChatError("model_reply_cut_off", "The chat model's reply was cut off before its end.")


def _without_thinking(text: str) -> str:
    if parse_json(text) is not None:
        return text
    # Some servers put the opening tag in the prompt, so that only the closing one is seen.
    *thoughts, answer = _THINKING_END.split(text)
    if not thoughts and _THINKING_START.match(text):
        raise _cut_off()
    return answer


def _json_fragments(text: str) -> Iterator[str]:
    """Each outermost object or list of objects. One that never closes means that the reply was cut off."""
    position = 0
    while opener := _OPENER.search(text, position):
        position = _end_of_value(text, opener.start())
        yield text[opener.start() : position]


def _end_of_value(text: str, start: int) -> int:
    depth, in_string = 0, False
    for mark in _STRUCTURE.finditer(text, start):
        if mark.group() == '"':
            in_string = not in_string
        elif not in_string and mark.group() in "{}[]":
            depth += 1 if mark.group() in "{[" else -1
            if depth == 0:
                return mark.end()
    raise _cut_off()


def _load(fragment: str) -> Any:
    try:
        return json.loads(fragment, strict=False)
    except ValueError:
        return json_repair.loads(fragment)


def _shaped(value: Any, schema: type[BaseModel]) -> dict[str, Any]:
    """`value` as the schema's object. Some other object must not pass as an answer whose every field is a default."""
    fields = [field.alias or name for name, field in schema.model_fields.items()]
    if isinstance(value, list) and len(fields) == 1:
        return {fields[0]: value}
    if not isinstance(value, dict) or (value and not value.keys() & set(fields)):
        raise ValueError("not the object that was asked for")
    return value
