"""A prompt's layout, and the ways of asking for JSON of a given shape: in the prompt, and in `response_format`."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from memories.text.context_block import quote

Messages = Sequence[Mapping[str, str]]

# From the strictest way to ask for JSON to the one that any server accepts.
FORMATS = ("json_schema", "json_object", "text")


def task_with_data(task: str, data: Mapping[str, Any]) -> list[dict[str, str]]:
    """People's text goes only in `data`. The task comes first, so that providers can cache it."""
    return [{"role": "system", "content": task}, {"role": "user", "content": quote(data)}]


def with_shape(messages: Messages, schema: type[BaseModel]) -> Messages:
    """The shape goes in the prompt too: some servers ignore `response_format`, and most don't show it to the model."""
    described = schema.model_json_schema()
    rule = f"Answer with one JSON object and nothing else. {schema.__name__}: {_outline(described, described)}"
    if messages and messages[0]["role"] == "system":
        return [{"role": "system", "content": f"{messages[0]['content']}\n\n{rule}"}, *messages[1:]]
    return [{"role": "system", "content": rule}, *messages]


def format_fields(reply_format: str, schema: type[BaseModel]) -> dict[str, Any]:
    if reply_format == "json_schema":
        described = {"name": schema.__name__, "strict": True, "schema": _strict(schema.model_json_schema())}
        return {"response_format": {"type": "json_schema", "json_schema": described}}
    return {"response_format": {"type": "json_object"}} if reply_format == "json_object" else {}


def _outline(node: Mapping[str, Any], root: Mapping[str, Any]) -> str:
    """A JSON Schema in a fifth of its tokens, such as `{"facts":[string]}`."""
    if "$ref" in node:
        return _outline(root["$defs"][node["$ref"].rpartition("/")[2]], root)
    if "anyOf" in node:
        return "|".join(_outline(option, root) for option in node["anyOf"])
    if "properties" in node:
        return "{" + ",".join(f'"{name}":{_outline(child, root)}' for name, child in node["properties"].items()) + "}"
    return f"[{_outline(node['items'], root)}]" if "items" in node else node["type"]


def _strict(node: Any) -> Any:
    """A JSON Schema as strict mode wants it: every property required, no others allowed, and no defaults.

    Titles and docstrings are left out, since providers charge for them.
    """
    if isinstance(node, list):
        return [_strict(child) for child in node]
    if not isinstance(node, dict):
        return node
    left_out = ("default", "properties", "title", "description")
    strict = {name: _strict(child) for name, child in node.items() if name not in left_out}
    if "properties" in node:
        properties = {name: _strict(child) for name, child in node["properties"].items()}
        strict |= {"properties": properties, "required": list(properties), "additionalProperties": False}
    return strict
