"""Keeps out of a tenant's export, on its way in, what this tenant masks or has redacted meanwhile."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from operator import attrgetter
from typing import Any

from memories.models import Memory, Message, Source, Subject, Version
from memories.privacy.spans import REDACTED, Cut, Finder, rewrite
from memories.store.subjects import Name
from memories.transfer.importing.withdrawn import Redactions


def mask_row(model: Any, values: dict[str, Any], find: Finder) -> None:
    """A message's text keeps its length, since lineage points into it by offset."""

    def in_place(text: str, label: str) -> list[Cut]:
        return [replace(cut, replacement=_fitted(cut)) for cut in find(text, label)]

    for name in values.keys() & set(model.inventory.text):
        finder = in_place if (model, name) == (Message, "text") else find
        values[name] = _changed(model, name, values[name], partial(_masked, finder))


def redact_row(made: Any, redactions: Redactions) -> None:
    """For a row whose links are set, since some find their owner through a parent."""
    if isinstance(made, Source) and made.message and REDACTED in made.message.text:
        made.start = made.end = 0  # its offsets may no longer hold, so it stands for the whole message
    if not made.inventory.text:
        return
    subject = Subject.objects.filter(id=attrgetter(made.inventory.person.replace("__", "."))(made)).first()
    owner = Name(subject.kind, subject.external_id or "") if subject else None
    for name in made.inventory.text:
        setattr(made, name, _changed(type(made), name, getattr(made, name), partial(redactions.apply, owner)))


def _masked(find: Finder, value: Any) -> Any:
    return rewrite(value, find)[0]


def _fitted(cut: Cut) -> str:
    length = cut.end - cut.start
    return cut.replacement.ljust(length) if len(cut.replacement) <= length else "*" * length


def _changed(model: Any, field: str, value: Any, change: Callable[[Any], Any]) -> Any:
    if (model, field) == (Version, "snapshot"):  # it also holds dates, numbers and enums, which must stay valid
        return value | {name: change(value[name]) for name in Memory.inventory.text if name in value}
    limit = model._meta.get_field(field).max_length
    return change(value)[:limit] if limit and value else change(value)
