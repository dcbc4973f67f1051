"""Memories as mem0's platform and open-source library list them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from typing import Any

from pydantic.alias_generators import to_camel

from memories.store.fields import MAX_LENGTHS
from memories.transfer.formats.rows import Row, memory_of
from memories.transfer.formats.times import Times
from memories.transfer.records import Record

NAME = "mem0"
_DAY = re.compile(r"(?!9999)\d{4}-\d\d-\d\d")
# Worked out by mem0 from the text or the query; a hash of the text would also outlive its redaction.
_DERIVED = {"hash", "score", "score_breakdown", "structured_attributes", "replaced_by", "synthesized", "owner"}
# The TypeScript client renames every field.
_SNAKE_CASE = {
    to_camel(name): name
    for name in (*_DERIVED, "user_id", "agent_id", "app_id", "run_id", "session_id", "expiration_date", "updated_at")
}


def matches(item: dict[str, Any]) -> bool:
    return isinstance(item.get("memory"), str) and "id" in item


def read(item: dict[str, Any], times: Times) -> Iterator[Record]:
    item = {_SNAKE_CASE.get(key, key): value for key, value in item.items()}
    kept = {key: value for key, value in item.items() if key not in _DERIVED and value is not None}
    if "user_id" not in kept and "agent_id" not in kept and "app_id" in kept:
        kept["agent_id"] = kept["app_id"]
    if "app_id" in kept:
        kept.setdefault("namespace", kept["app_id"])
    if isinstance(categories := kept.get("categories"), list) and categories and _fits_a_type(categories[0]):
        kept.setdefault("memory_type", categories[0])
    memory = memory_of(Row(kept, times))
    if memory.expires_at and _DAY.fullmatch(str(item.get("expiration_date"))):
        # A memory lasts through its expiration date.
        memory = replace(memory, expires_at=memory.expires_at + timedelta(days=1))
    if item.get("replaced_by"):
        memory = replace(memory, status="superseded", valid_to=memory.updated_at or memory.created_at)
    yield memory


def _fits_a_type(category: Any) -> bool:
    return isinstance(category, str) and len(category) <= MAX_LENGTHS["memory_type"]
