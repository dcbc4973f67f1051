"""A value that was masked once stays masked where it is repeated with no cue. It is known by a keyed hash alone."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from hashlib import blake2b
from itertools import combinations
from typing import NamedTuple

from django.utils.crypto import salted_hmac

from memories.text.folding import fold
from memories.text.personal_data import Finding

SHORTEST, LONGEST = 4, 512
MAX_PER_SESSION = 200
_START = re.compile(r"(?<![a-z0-9])\S|(?<=\\[nt])\S|[^\sa-z0-9]")
# An assistant reads 884213 back as "884 213" or "8-8-4-2-1-3".
_REGROUPED = re.compile(r"(?<![a-z0-9])[0-9]{1,6}(?:[-., ][0-9]{1,6}){1,11}(?![a-z0-9])")


class Secret(NamedTuple):
    length: int
    digest: str
    kind: str


def secret_of(value: str, kind: str) -> list[Secret]:
    """Nothing if the value is so short that it would recur by chance, or so long that it has its own pattern."""
    return [Secret(len(value), digest(fold(value)), kind)] if SHORTEST <= len(value) <= LONGEST else []


def loaded(stored: Iterable[list]) -> set[Secret]:
    return {Secret(*each) for each in stored}


def find_repeats(text: str, secrets: Collection[Secret]) -> list[Finding]:
    """In order and without overlaps, whatever their case and width, and never inside a longer word or number."""
    if not secrets:
        return []
    plain, kinds = fold(text), {secret.digest: secret.kind for secret in secrets}
    lengths, found = sorted({secret.length for secret in secrets}, reverse=True), list[Finding]()
    for start in (match.start() for match in _START.finditer(plain)):
        for end in () if found and start < found[-1].end else (start + length for length in lengths):
            runs_on = (pair := plain[end - 1 : end + 1]).isascii() and pair.isalnum() and len(pair) == 2
            if end <= len(plain) and not runs_on and (kind := kinds.get(digest(plain[start:end]))):
                found.append(Finding(start, end, kind))
                break
    for start, end, digits in _regrouped(plain):
        if (kind := kinds.get(digest(digits))) and not any(one.start < end and start < one.end for one in found):
            found.append(Finding(start, end, kind))
    return sorted(found, key=lambda one: one.start)


def _regrouped(plain: str) -> Iterator[tuple[int, int, str]]:
    """Each stretch of two or more groups of digits, with its digits joined."""
    for run in _REGROUPED.finditer(plain):
        for first, last in combinations(re.finditer(r"\d+", run[0]), 2):
            start, end = run.start() + first.start(), run.start() + last.end()
            yield start, end, re.sub(r"\D", "", plain[start:end])


def digest(value: str) -> str:
    return blake2b(value.encode(errors="replace"), key=_key(), digest_size=12).hexdigest()


@cache
def _key() -> bytes:
    return salted_hmac("memories.store.secrets", "", algorithm="sha256").digest()
