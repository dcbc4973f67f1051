"""Which names a text no longer holds, once it has been changed."""

from collections.abc import Iterable

from memories.text.tokens import normalise


def lost_names(names: Iterable[str], before: str, after: str) -> set[str]:
    before, after = normalise(before), normalise(after)
    return {name for name in names if normalise(name) in before and normalise(name) not in after}
