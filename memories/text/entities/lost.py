"""Which names and values a text no longer holds, once it has been changed."""

import re
from collections.abc import Iterable
from typing import Any

from memories.text.patterns import HAN
from memories.text.tokens import normalise


def lost_names(names: Iterable[str], before: str, after: str) -> set[str]:
    before, after = normalise(before), normalise(after)
    return {name for name in names if normalise(name) in before and normalise(name) not in after}


def without_lost(value: Any, before: str, after: str) -> Any:
    """The JSON value less each string or number that quotes the old text, or is quoted by it, and not by the new."""
    if isinstance(value, dict):
        return {
            name: without_lost(one, before, after) for name, one in value.items() if not _is_lost(one, before, after)
        }
    if isinstance(value, list):
        return [without_lost(one, before, after) for one in value if not _is_lost(one, before, after)]
    return value


def _is_lost(value: Any, before: str, after: str) -> bool:
    if isinstance(value, bool) or not isinstance(value, str | int | float) or len(str(value)) < 2:
        return False
    return (_holds(before, str(value)) and not _holds(after, str(value))) or (
        _holds(str(value), before.rstrip(".。")) and not _holds(after, before.rstrip(".。"))
    )


def _holds(text: str, part: str) -> bool:
    edge = "" if HAN.search(part) else "[a-z0-9]"
    pattern = re.escape(normalise(part))
    return bool(pattern and re.search(f"(?<!{edge}){pattern}(?!{edge})" if edge else pattern, normalise(text)))
