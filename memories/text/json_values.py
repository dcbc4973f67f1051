"""Reading JSON that may not be JSON, and changing the text anywhere in a JSON value."""

import json
from collections.abc import Callable
from typing import Any


def parse_json(text: str | bytes, default: Any = None) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return default


def map_text(value: Any, change: Callable[[str, str], str], *, floats: bool = False, label: str = "") -> Any:
    """`change` is given each key, string and integer in order, and the key above it. A changed number becomes text."""
    if isinstance(value, str):
        return change(value, label)
    if isinstance(value, list | tuple):
        return type(value)(map_text(item, change, floats=floats, label=label) for item in value)
    if isinstance(value, dict):
        changed: dict[Any, Any] = {}
        for name, item in value.items():
            new_name = change(name, "") if isinstance(name, str) else name
            # Two keys that are changed alike must both keep their values.
            while new_name != name and (new_name in changed or new_name in value):
                new_name = f"{new_name}{len(changed)}"
            changed[new_name] = map_text(item, change, floats=floats, label=str(name))
        return changed
    if isinstance(value, int | float if floats else int) and not isinstance(value, bool):
        text = change(str(value), label)
        return value if text == str(value) else text
    return value
