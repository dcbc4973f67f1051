"""Finds e-mail addresses, phone numbers, cards, national IDs, addresses on the network and secrets in text.

Every pattern has bounded repeats or starts only at the edge of a run, so the time is linear in the text's length.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from memories.text.personal_data import contact, numbers, secrets

# Of two findings that overlap, the kind listed first wins.
_FINDERS: dict[str, Callable[[str], Iterable[tuple[int, int]]]] = {
    "secret": secrets.find_secrets,
    "email": contact.find_emails,
    "iban": numbers.find_ibans,
    "cn_id": numbers.find_resident_ids,
    "card": numbers.find_cards,
    "ssn": numbers.find_ssns,
    "ip": contact.find_ip_addresses,
    "phone": contact.find_phones,
}
KINDS = tuple(_FINDERS)
_DIGIT = re.compile("[0-9]")
_WITHOUT_DIGITS = [(kind, _FINDERS[kind]) for kind in ("secret", "email")]

# One character for one, so that offsets hold: full-width forms, odd spaces and dashes.
_NARROW = (
    {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
    | dict.fromkeys(map(ord, "\u3000\xa0\u2007\u2009\u202f"), ord(" "))
    | dict.fromkeys(map(ord, "\u2010\u2011\u2012\u2013\u2212"), ord("-"))
)
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|([nrt])|.)")
_WHITESPACE = {"n": "\n", "r": "\r", "t": "\t"}


@dataclass(frozen=True, order=True)
class Finding:
    start: int
    end: int
    kind: str


def find_personal_data(text: str, kinds: Collection[str] = KINDS, *, label: str = "") -> list[Finding]:
    """What `text` holds of these kinds, in order and without overlaps.

    `label` is the name that the text was given, such as its key in a JSON object: `password` makes it a secret.
    """
    if "secret" in kinds and secrets.is_labelled_secret(label, text):
        return [Finding(0, len(text), "secret")]
    if "\\" in text and text.lstrip().startswith(("{", "[")):
        plain, place = _unescaped(text)
        return [Finding(place(one.start), place(one.end), one.kind) for one in _find(plain, kinds, label)]
    return _find(text, kinds, label)


def _unescaped(text: str) -> tuple[str, Callable[[int], int]]:
    """JSON inside a string, such as a tool's arguments, as it reads; and where each of its offsets is in `text`."""
    places: list[int] = []
    saved = [0]

    def read(escape: re.Match[str]) -> str:
        if not escape.lastindex:
            return escape[0]
        places.append(escape.start() - saved[-1])
        saved.append(saved[-1] + len(escape[0]) - 1)
        code = int(escape[1], 16) if escape[1] else ord(_WHITESPACE[escape[2]])
        return "\ufffd" if 0xD800 <= code <= 0xDFFF else chr(code)

    return _ESCAPE.sub(read, text), lambda offset: offset + saved[bisect_left(places, offset)]


def _find(text: str, kinds: Collection[str], label: str) -> list[Finding]:
    prefix = f"{label[-40:].replace('_', ' ')}: " if label else ""
    narrow = prefix + text if text.isascii() else (prefix + text).translate(_NARROW)
    taken = bytearray(len(narrow))
    findings = []
    for kind, finder in _FINDERS.items() if _DIGIT.search(narrow) else _WITHOUT_DIGITS:
        # An IBAN's or an ID's digits are no card, whether or not those kinds were asked for.
        if kind not in kinds and kind not in ("iban", "cn_id"):
            continue
        for start, end in finder(narrow):
            start = max(start, len(prefix))
            if start < end and taken.find(1, start, end) < 0:
                taken[start:end] = b"\x01" * (end - start)
                findings.append(Finding(start - len(prefix), end - len(prefix), kind))
    return sorted(finding for finding in findings if finding.kind in kinds)


def placeholder(kind: str) -> str:
    return f"[{kind.upper()}]"


def mask(text: str, findings: Iterable[Finding] | None = None) -> str:
    """Replace each finding, by default of every kind, with its kind's placeholder, such as `[CARD]`."""
    pieces, position = [], 0
    for finding in find_personal_data(text) if findings is None else findings:
        pieces += [text[position : finding.start], placeholder(finding.kind)]
        position = finding.end
    return "".join(pieces) + text[position:]
