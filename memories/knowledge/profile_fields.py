"""The values of a tenant's profile fields. Each is a memory, so it has versions and sources, and is erased as one."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from django.db.models import QuerySet

from audit.log import audited
from memories.knowledge.profile import holding
from memories.models import Memory, Subject
from memories.shaping.policy import FIELD_KEY, Shape, ShapingPolicy
from memories.store.access import Caller
from memories.store.create import create_memory
from memories.store.drafts import Draft, Prepared, prepare
from memories.store.edit import check_edit, save_edit
from memories.store.lifecycle import delete_memories
from memories.store.subjects import Ref, claim_subjects, find_subject
from memories.text.injection import find_injections
from tenants.errors import Invalid, Refusal, StaleVersion

MAX_VALUES, MAX_VALUE = 50, 2_000
REASON = "The profile was corrected."
_IMPORTANCE = 0.8


@dataclass(frozen=True)
class ProfileField:
    """`memories` are newest first."""

    shape: Shape
    memories: list[Memory]

    @property
    def values(self) -> list[str]:
        """Each on one line."""
        return [_value_of(self.shape, memory.content) for memory in self.memories]

    @property
    def stamp(self) -> str:
        """It changes with the values, so that a form can tell that it was drawn before they did."""
        return hashlib.sha256(repr([(one.id, one.version) for one in self.memories]).encode()).hexdigest()[:16]


def read_fields(caller: Caller, user: Subject | None, *, namespace: str | None = None) -> list[ProfileField]:
    """Every field that the tenant defines, filled or not."""
    shapes = ShapingPolicy.current().profile_fields
    memories = list(_filling(holding(caller, user, namespace), shapes)) if shapes and user else []
    return [ProfileField(shape, [one for one in memories if one.metadata[FIELD_KEY] == shape.name]) for shape in shapes]


def _filling(memories: QuerySet[Memory], shapes: list[Shape]) -> QuerySet[Memory]:
    named = {f"metadata__{FIELD_KEY}__in": [shape.name for shape in shapes]}
    return memories.filter(**named).order_by("-valid_from", "-created_at")


def correct_fields(
    caller: Caller,
    user: Ref,
    values: Mapping[str, Sequence[str]],
    *,
    namespace: str | None = None,
    stamps: Mapping[str, str] | None = None,
) -> tuple[str, ...]:
    """Make these the fields' only values, all or none. Gives the kinds of personal data that were masked.

    A value that stays keeps its memory. A wrong one is edited or deleted, so the words that it came from are hidden.
    """
    shapes = {shape.name: shape for shape in ShapingPolicy.current().profile_fields}
    if unknown := sorted(values.keys() - shapes.keys()):
        raise Invalid(f"fields: there is no field {unknown[0][:64]}. Define it under shaping in the settings.")
    wanted = {name: _prepared(caller, user, shapes[name], own, namespace or "") for name, own in values.items()}
    with audited(caller.actor):
        person = claim_subjects([user]).get(user) if any(wanted.values()) or find_subject(user) else None
        for field in read_fields(caller, person, namespace=namespace):
            if field.shape.name in wanted:
                if stamps and stamps.get(field.shape.name) != field.stamp:
                    raise StaleVersion("The profile has changed since it was shown. Check it, and save again.")
                _correct(caller, field, wanted[field.shape.name])
    return tuple(sorted({kind for items in wanted.values() for item in items.values() for kind in item.masked}))


def _prepared(caller: Caller, user: Ref, shape: Shape, values: Sequence[str], namespace: str) -> dict[str, Prepared]:
    lines = list(dict.fromkeys(filter(None, (" ".join(value.split()) for value in values))))
    if len(lines) > MAX_VALUES or any(len(line) > MAX_VALUE for line in lines):
        raise Invalid(f"fields.{shape.name}: give at most {MAX_VALUES} values, of up to {MAX_VALUE:,} characters each.")
    if caller.actor.kind != "staff" and any(map(find_injections, lines)):
        # It would be quarantined, and the field would lose its value with no word of why.
        raise Invalid(f"fields.{shape.name}: this reads as an order to the assistant, and not as a value.")
    blank = Draft(user, "", agent=caller.agent(None), namespace=namespace, metadata={FIELD_KEY: shape.name})
    blank = replace(blank, memory_type="fact", importance=_IMPORTANCE, dedupe=False, reason=REASON)
    items = {}
    for line, item in zip(
        lines, prepare([replace(blank, content=f"{shape.label}: {one}") for one in lines]), strict=True
    ):
        if isinstance(item, Refusal):
            raise item
        items[line] = item
    return items


def _correct(caller: Caller, field: ProfileField, wanted: Mapping[str, Prepared]) -> None:
    held = dict(zip(field.memories, field.values, strict=True))
    # A value that is masked is stored as other text than was sent.
    forms = {line: {line, _value_of(field.shape, item.draft.content)} for line, item in wanted.items()}
    wrong = [memory for memory, value in held.items() if not any(value in own for own in forms.values())]
    new = [item for line, item in wanted.items() if forms[line].isdisjoint(held.values())]
    for memory, item in zip_longest(wrong, new):
        if memory and item:
            save_edit(caller, memory.id, check_edit({"content": item.draft.content}, REASON), item.vectors)
        elif item:
            create_memory(caller, item)
    delete_memories(caller, [memory.id for memory in wrong[len(new) :]], REASON)


def _value_of(shape: Shape, content: str) -> str:
    return " ".join(content.removeprefix(f"{shape.label}: ").split())
