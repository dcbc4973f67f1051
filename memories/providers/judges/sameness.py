"""The one test of whether two statements say the same."""

from collections.abc import Mapping, Sequence

from memories.providers.judges.current import judge_pairs
from memories.providers.judges.labels import Relation
from memories.text.sameness import same_figures, same_wording, swaps_roles, unstressed

SURE = 0.9
# The judge reads only so much of a statement, and what it has not read may differ.
LONGEST_JUDGED = 200


def is_same(old: str, new: str, chances: Mapping[Relation, float] | None = None) -> bool:
    """Equal wording is the same. So is what the pair judge is sure of, if its figures and codes agree."""
    old, new = unstressed(old), unstressed(new)
    return same_wording(old, new) or bool(chances and chances[Relation.SAME] >= SURE and may_be_same(old, new))


def may_be_same(old: str, new: str) -> bool:
    return max(len(old), len(new)) <= LONGEST_JUDGED and same_figures(old, new) and not swaps_roles(old, new)


def are_same(pairs: Sequence[tuple[str, str]]) -> list[bool]:
    """`is_same` for each pair. The judge is asked only where its word would decide."""
    pairs = [(unstressed(old), unstressed(new)) for old, new in pairs]
    open_pairs = [pair for pair in pairs if may_be_same(*pair) and not same_wording(*pair)]
    chances = dict(zip(open_pairs, judge_pairs(open_pairs), strict=True))
    return [is_same(*pair, chances.get(pair)) for pair in pairs]
