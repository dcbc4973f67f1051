"""Reads conversation items in the shapes of OpenAI's Chat Completions and Responses APIs.

Items are stored as sent, so nothing here trusts a field to be present or to have its documented type.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from memories.text.context_block import strip_context

Item = Mapping[str, Any]

ROLES = ("system", "developer", "user", "assistant", "tool", "function")
SYSTEM_ROLES = ("system", "developer")

# The names that give stored JSON its shape. They are nobody's secret, and a message without them can't be read.
STRUCTURE = {
    *("role", "type", "content", "text", "name", "id", "refusal", "output", "arguments", "function", "message", "url"),
    *("function_call", "function_call_output", "tool_calls", "tool_call_id", "call_id", "input_text", "output_text"),
    *("image_url", "system", "developer", "user", "assistant", "tool"),
    *("description", "trigger", "steps", "dependencies"),
}
_TEXT_PARTS = ("text", "input_text", "output_text", "refusal")


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str


def find_problem(item: Item) -> str:
    """What is wrong with an item, to follow its field's name, or an empty string. Other fields are the sender's own."""
    role, content = item.get("role"), item.get("content")
    if role is None:
        return "" if _string(item.get("type")) not in ("", "message") else f".role: give one of {', '.join(ROLES)}."
    if role not in ROLES:
        return f".role: must be one of {', '.join(ROLES)}."
    if not isinstance(item.get("name"), str | None):
        return ".name: must be text."
    if role in ("tool", "function"):
        return ""
    if content is None and role != "assistant":
        return ".content: this field is required."
    if not isinstance(content, str | list | None):
        return ".content: must be text or a list of parts."
    if isinstance(content, list) and not all(isinstance(part, str) or _is_part(part) for part in content):
        return ".content: each part must be an object with a type."
    return ""


def speaker_of(item: Item) -> str:
    """The speaker's name. In a tool's call or result, `name` is the function's and not a speaker's."""
    return _string(item.get("name")) if item.get("role") in ("user", "assistant") else ""


def role_of(item: Item) -> str:
    """One of system, user, assistant and tool. An item with no role is a tool's output or the assistant's own step."""
    role = item.get("role")
    if role in SYSTEM_ROLES:
        return "system"
    if role in ("tool", "function") or (role is None and str(item.get("type")).endswith("_output")):
        return "tool"
    return "user" if role == "user" else "assistant"


def content_text(item: Item) -> str:
    """The words of an item. Images, audio, files and reasoning give none, and are never fetched."""
    if item.get("type") == "reasoning":
        return ""
    if item.get("role") is None and "output" in item:
        return _value_text(item["output"])
    return _value_text(item.get("content")) or _string(item.get("refusal"))


def spoken_text(item: Item) -> str:
    """The text that may be searched and learned from: no system text, and none of our own context sent back."""
    return "" if role_of(item) == "system" else strip_context(content_text(item))


def attachment_kinds(part_types: Iterable[Any]) -> list[str]:
    """What content parts of these types carry besides words: image, audio or file, once for each."""
    return [kind for part_type in part_types for kind in ("image", "audio", "file") if kind in str(part_type)]


def tool_calls(item: Item) -> list[ToolCall]:
    """The function calls that an item makes, in either API's shape. One with no id or name is left out."""
    if item.get("type") == "function_call":
        calls = [_tool_call(item.get("call_id"), item)]
    elif isinstance(item.get("tool_calls"), list):
        listed = [call for call in item["tool_calls"] if isinstance(call, dict)]
        calls = [_tool_call(call.get("id"), call.get("function")) for call in listed]
    else:
        calls = []
    return [call for call in calls if call.id and call.name]


def answered_call_id(item: Item) -> str:
    """The id of the call whose result this item is, or an empty string."""
    return _string(item.get("tool_call_id") or item.get("call_id")) if role_of(item) == "tool" else ""


def _tool_call(call_id: Any, function: Any) -> ToolCall:
    function = function if isinstance(function, Mapping) else {}
    arguments = function.get("arguments") or "{}"
    if not isinstance(arguments, str):
        arguments = json.dumps(arguments, ensure_ascii=False)
    return ToolCall(_string(call_id), _string(function.get("name")), arguments)


def _value_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, list) and all(isinstance(part, str) or _is_part(part) for part in value):
        return "\n".join(filter(None, map(_part_text, value)))
    if _is_part(value) and value["type"] in _TEXT_PARTS:
        return _part_text(value)
    return json.dumps(value, ensure_ascii=False)


def _is_part(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("type"), str)


def _part_text(part: Any) -> str:
    if isinstance(part, str):
        return part
    return _string(part.get("text") or part.get("refusal")) if part["type"] in _TEXT_PARTS else ""


def _string(value: Any) -> str:
    return value if isinstance(value, str) else ""
