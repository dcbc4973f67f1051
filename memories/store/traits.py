"""What ranking knows of an entry apart from its words and vectors, packed so that thousands load as one array."""

import re
from datetime import date, datetime
from enum import IntFlag
from hashlib import blake2b

import numpy as np

from memories.text.dates import find_periods, has_time_expression
from memories.text.tokens import is_unspaced, normalise

# This is a stored format: a change needs a migration that packs the rows again.
TRAITS = np.dtype(
    [
        ("place", "<u8"),  # a message's session, hashed, above its position; 0 for a memory
        ("source", "<i8"),  # the entry of the message that a memory was drawn from, or 0
        ("day", "<f8"),  # when it was said or became true, in local days since 1970
        ("event_day", "<i4"),  # the first day of the period that the text speaks of
        ("speaker", "<u4"),  # see `speaker_key`; 0 for nobody
        ("event_days", "<u2"),  # that period's length; 0 for none
        ("length", "<u2"),  # in terms
        ("flags", "<u2"),
        ("importance", "u1"),  # in hundredths, as is the next
        ("trust", "u1"),
    ]
)
POSITION_BITS = 24
LONGEST_UNSPACED_NAME = 4
# Dates, questions and changes are looked for in this much of a text.
_READ = 4000
_EPOCH = date(1970, 1, 1).toordinal()
_WORD = re.compile(r"[^\W_]+")
_SCRIPT_RUN = re.compile(r"[a-z0-9À-ԯ]+|[^a-z0-9À-ԯ]+")
_QUESTION_END = re.compile(r"(?:\?|[吗呢])\W*$")
_FIRST_PERSON = re.compile(r"(?<![a-z])(?:i|my|me|we|our)(?![a-z])|我")
_SECOND_PERSON = re.compile(r"(?<![a-z])(?:you|your|u|ur)(?![a-z])|[你您]")
_NUMBER = re.compile(r"\d|[二两三四五六七八九十百千万]")
_NAMES = re.compile(r"(?<![A-Za-z])[a-z]+ [A-Z][a-z]|[\"“《「]")
_INTRODUCES = re.compile(r"叫|名字|是我|我的.{1,6}是|\b(?:called|named|name is|is my|is our)\b")
_LONGEST_INTRODUCTION = 80
_CHANGE = re.compile(
    r"(?<![a-z])(?:now|no longer|any ?more|instead|(?:chang|updat|increas|decreas|reduc|rais|improv|revis|reschedul"
    r"|postpon|upgrad|mov|switch|lower|extend|adjust|dropp|bump)ed)(?![a-z])"
    r"|现在|目前|不再|已经|[改换变][成为到了]|调[整到成高低]|更新|推迟|提前|[升降涨搬增减]到"
)


class Flag(IntFlag):
    MEMORY = 1
    ASSISTANT = 2
    TOOL = 4
    ASKS = 8
    ENDS_ASKING = 16
    TIME = 32
    FIRST_PERSON = 64
    NUMBER = 128
    CHANGE = 256
    SUMMARY = 512
    WHOLE = 1024  # a memory that was drawn from nearly all of its message
    NAMES = 2048
    INTRODUCES = 4096  # a short text that ties two ways of naming one thing: "my aunt is called Ines"
    ADDRESSES = 8192  # it says "you" more often than "I"


def hash64(text: str) -> int:
    """A signed 64-bit hash that is the same in every process."""
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest(), signed=True)


def local_day(moment: datetime) -> float:
    return moment.toordinal() - _EPOCH + (moment.hour * 3600 + moment.minute * 60 + moment.second) / 86400


def place_of(session: str, position: int) -> int:
    return (hash64(session) | 1) % 2 ** (64 - POSITION_BITS) << POSITION_BITS | position % 2**POSITION_BITS


def speaker_key(name: str) -> int:
    """A speaker is known by the first word of their name."""
    words = _name_words(name)
    return _name_key(words[0][:LONGEST_UNSPACED_NAME] if is_unspaced(words[0]) else words[0]) if words else 0


def own_name_term(name: str) -> str:
    """The term of a message in which a speaker gives this as their name. No text has such a term."""
    return f"@{name}"


def possible_speakers(query: str) -> dict[int, str]:
    """Every stretch of the query that could be a speaker's name, by its key."""
    names = []
    for word in _name_words(query):
        if is_unspaced(word):
            sizes = range(2, LONGEST_UNSPACED_NAME + 1)
            names += [word[start : start + size] for size in sizes for start in range(len(word) - size + 1)]
        else:
            names.append(word)
    return {_name_key(name): name for name in names}


def pack_traits(
    text: str,
    length: int,
    at: datetime,
    flags: int,
    *,
    place: int = 0,
    source: int = 0,
    speaker: str = "",
    event_at: datetime | None = None,
    importance: float = 0.5,
    trust: float = 1.0,
) -> bytes:
    """`at` is in the speaker's own time zone, so that "yesterday" falls on the right day."""
    event_day, event_days = _event(text[:_READ], at, event_at)
    record = (
        *(place, source, local_day(at), event_day, speaker_key(speaker), min(event_days, 65535), min(length, 65535)),
        *(flags | _text_flags(text), round(importance * 100), round(trust * 100)),
    )
    return np.array(record, TRAITS).tobytes()


def _event(text: str, at: datetime, event_at: datetime | None) -> tuple[int, int]:
    periods = find_periods(text, at)
    if periods:
        return int(local_day(periods[0].start)), periods[0].end.toordinal() - periods[0].start.toordinal()
    return (int(local_day(event_at)), 1) if event_at else (0, 0)


def _text_flags(text: str) -> int:
    plain = normalise(text[:_READ])
    found = {
        Flag.ASKS: "?" in plain,
        Flag.ENDS_ASKING: _QUESTION_END.search(normalise(text[-20:])),
        Flag.TIME: has_time_expression(plain),
        Flag.FIRST_PERSON: _FIRST_PERSON.search(plain),
        Flag.ADDRESSES: len(_SECOND_PERSON.findall(plain)) > len(_FIRST_PERSON.findall(plain)),
        Flag.NUMBER: _NUMBER.search(plain),
        Flag.NAMES: _NAMES.search(text, 0, _READ),
        Flag.INTRODUCES: len(text) <= _LONGEST_INTRODUCTION and _INTRODUCES.search(plain),
        Flag.CHANGE: _CHANGE.search(plain),
    }
    return sum(flag for flag, present in found.items() if present)


def _name_words(text: str) -> list[str]:
    return [run for word in _WORD.findall(normalise(text)) for run in _SCRIPT_RUN.findall(word)]


def _name_key(name: str) -> int:
    return hash64(name) % (2**32 - 1) + 1
