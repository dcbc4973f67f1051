"""The limits and rules that a memory's fields must meet, whether they come from the API, a page or a file."""

import hashlib
import json
import math
from collections.abc import Collection, Mapping
from typing import Any

from django.db.models import CharField, TextField

from memories.models import AccessScope, Memory
from memories.models.subject import EVERYONE, MAX_ID_LENGTH
from memories.store.access import Caller
from memories.store.policy import mask_repeats, screen
from memories.store.secrets import Secret, digest
from memories.store.subjects import Name, Ref
from memories.text.injection import find_injections
from memories.text.tokens import normalise
from tenants.errors import Invalid

MAX_CONTENT = 32_000
MAX_METADATA_BYTES = 16 * 1024
MAX_ENTITIES = 200
MAX_DEPTH = 64
_TEXT_FIELDS = [one for one in Memory._meta.fields if isinstance(one, CharField | TextField) and not one.choices]
MAX_LENGTHS = {field.name: field.max_length or MAX_CONTENT for field in _TEXT_FIELDS}
MAX_LENGTHS |= {"reason": 2_000, "event_id": MAX_ID_LENGTH}
# Memories are looked up by these labels as they were sent, so personal data is masked in all other text.
_LABELS = ("speaker", "memory_type", "namespace")
SCREENED = [name for name in (*Memory.inventory.text, "reason") if name not in _LABELS]


def fingerprint(content: str) -> str:
    return hashlib.sha256(normalise(content).encode()).hexdigest()


def check_json(value: Any, field: str, depth: int = 0) -> None:
    """Refuse what PostgreSQL can't store, and nesting past the limit."""
    if isinstance(value, str):
        if "\0" in value:
            raise Invalid(f"{field}: text can't hold the NUL character.")
        try:
            value.encode()
        except UnicodeEncodeError:
            raise Invalid(f"{field}: text holds a lone surrogate, which is not valid Unicode.") from None
    elif isinstance(value, float) and not math.isfinite(value):
        raise Invalid(f"{field}: NaN and Infinity are not allowed.")
    elif isinstance(value, dict | list | tuple):
        if depth >= MAX_DEPTH:
            raise Invalid(f"{field}: nested more than {MAX_DEPTH} levels deep.")
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            check_json(item, field, depth + 1)


def check_names(*refs: Ref | None) -> None:
    """An id stands for a subject that is stored already, so only names are checked."""
    for name in (ref for ref in refs if isinstance(ref, Name)):
        if not 0 < len(name.external_id) <= MAX_ID_LENGTH:
            raise Invalid(f"{name.kind}_id: must have 1 to {MAX_ID_LENGTH} characters.")
        check_json(name.external_id, f"{name.kind}_id")


def check_metadata(metadata: Any) -> None:
    if not isinstance(metadata, dict):
        raise Invalid("metadata: must be an object.")
    check_json(metadata, "metadata")
    if len(json.dumps(metadata, ensure_ascii=False, separators=(",", ":")).encode()) > MAX_METADATA_BYTES:
        raise Invalid(f"metadata: larger than the limit of {MAX_METADATA_BYTES // 1024} KB.")


def check_fields(fields: Mapping[str, Any]) -> None:
    for name, limit in MAX_LENGTHS.items():
        if text := fields.get(name):
            if len(text) > limit:
                raise Invalid(f"{name}: longer than the limit of {limit:,} characters.")
            check_json(text, name)
    for name in ("content", "memory_type"):
        if name in fields and not fields[name].strip():
            raise Invalid(f"{name}: must not be empty.")
    for name in ("importance", "confidence"):
        if not 0 <= fields.get(name, 0) <= 1:
            raise Invalid(f"{name}: must be between 0 and 1.")
    entities = fields.get("entities", ())
    if len(entities) > MAX_ENTITIES or any(len(entity) > MAX_ID_LENGTH for entity in entities):
        raise Invalid(f"entities: give at most {MAX_ENTITIES}, of up to {MAX_ID_LENGTH} characters each.")
    check_json(entities, "entities")
    check_metadata(fields.get("metadata", {}))
    if fields.get("valid_from") and fields.get("valid_to") and fields["valid_to"] < fields["valid_from"]:
        raise Invalid("valid_to: must not be before valid_from.")


def screen_fields(fields: Mapping[str, Any], known: Collection[Secret] = ()) -> tuple[dict[str, Any], tuple[str, ...]]:
    """The text fields as the tenant's personal-data policy lets them be stored, and the kinds that it masked.

    What is masked in one field, or is `known` from the memory's session, is masked in all.
    """
    screened = {name: screen(fields[name], name) for name in SCREENED if fields.get(name)}
    secrets = set(known).union(*(result.secrets for result in screened.values()))
    values = {name: mask_repeats(result.value, secrets) for name, result in screened.items()}
    masked = {kind for result in screened.values() for kind in result.masked}
    masked |= {one.kind for one in secrets if any(values[name] != screened[name].value for name in values)}
    if "key" in values:
        values["key"] = _marked(fields["key"], values["key"])
    return values, tuple(sorted(masked))


def stored_key(key: str) -> str:
    """What a memory's `key` is stored as, so that it can be looked up by the one that was sent."""
    return _marked(key, screen(key, reject=False).value)


def _marked(key: str, masked: str) -> str:
    """Two keys that are masked alike must not supersede each other."""
    return key if masked == key else f"{masked[: MAX_ID_LENGTH - 9]}~{digest(key)[:8]}"


def must_quarantine(caller: Caller, memory: Memory) -> bool:
    """Text that tries to instruct the agent against its rules waits for review, unless staff wrote it."""
    return caller.actor.kind in ("key", "person") and bool(find_injections(memory.content))


def audience_of(owner: Ref, access_scope: str, team: Ref | None) -> Ref:
    if access_scope not in AccessScope.values:
        raise Invalid(f"access_scope: choose one of {', '.join(AccessScope.values)}.")
    if access_scope == AccessScope.TEAM:
        if team is None:
            raise Invalid("team_id: required when access_scope is team.")
        return team
    if team is not None:
        raise Invalid("team_id: allowed only when access_scope is team.")
    return EVERYONE if access_scope == AccessScope.GLOBAL else owner
