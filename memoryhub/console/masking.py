"""Detected personal data is masked on pages until a member reveals it, for one thing and a few minutes."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from django.http import HttpRequest
from django.utils.crypto import salted_hmac

from memories.text.personal_data import find_personal_data

REVEAL_SECONDS = 300
DOTS = "••••"
_SESSION_KEY = "revealed"


@dataclass(frozen=True)
class Stretch:
    text: str
    masked: bool = False
    marked: bool = False


def stretches(text: str, *, revealed: bool = False, marks: Sequence[tuple[int, int]] = ()) -> Iterator[Stretch]:
    """The text cut where masking or highlighting changes. `marks` are offsets into the unmasked text."""
    position = 0
    for found in () if revealed else find_personal_data(text):
        yield from _plain(text, position, found.start, marks)
        touched = any(start < found.end and found.start < end for start, end in marks)
        yield Stretch(_hint(found.kind, text[found.start : found.end]), True, touched)
        position = found.end
    yield from _plain(text, position, len(text), marks)


def mask(text: str, *, revealed: bool = False) -> str:
    return "".join(stretch.text for stretch in stretches(text, revealed=revealed))


def holds_personal_data(values: Iterable[object]) -> bool:
    return any(find_personal_data(value) for value in values if isinstance(value, str))


def _plain(text: str, first: int, last: int, marks: Sequence[tuple[int, int]]) -> Iterator[Stretch]:
    cuts = sorted({first, last, *(edge for mark in marks for edge in mark if first < edge < last)})
    for left, right in pairwise(cuts):
        yield Stretch(text[left:right], marked=any(start <= left < end for start, end in marks))


def _hint(kind: str, value: str) -> str:
    """Enough to tell two people's addresses or numbers apart, and nothing of a secret."""
    if kind == "email":
        return f"{value[0]}{DOTS}@{value.rpartition('@')[2]}"
    return DOTS + value[-2:] if kind == "phone" else DOTS


def reveal_key(arguments: Mapping[str, Any], address: str) -> str:
    """What a reveal covers: one memory's pages, one person's, or else one address with its filters."""
    target = arguments.get("memory_id") or arguments.get("subject_id")
    parts = urlsplit(address)
    covered = (arguments["slug"], str(target)) if target else (parts.path, sorted(parse_qsl(parts.query)))
    # An address may hold a search or a person's id, which must not be left in the session.
    return salted_hmac("console.reveal", repr(covered), algorithm="sha256").hexdigest()


def set_revealed(request: HttpRequest, key: str, revealed: bool) -> None:
    now = time.time()
    kept = {other: end for other, end in request.session.get(_SESSION_KEY, {}).items() if end > now and other != key}
    request.session[_SESSION_KEY] = kept | ({key: now + REVEAL_SECONDS} if revealed else {})


def is_revealed(request: HttpRequest, address: str = "") -> bool:
    """Whether the request's page is revealed, or the page at `address`."""
    ends = request.session.get(_SESSION_KEY)
    if not ends or request.resolver_match is None or "slug" not in request.resolver_match.kwargs:
        return False
    key = reveal_key(request.resolver_match.kwargs, address or request.get_full_path())
    return bool(ends.get(key, 0) > time.time())
