"""What the wording of a query says, before anything is looked up."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from memories.store.traits import local_day, possible_speakers
from memories.text.dates import find_periods, is_when_question
from memories.text.tokens import normalise, terms

# Of a longer query, the start and the end are read.
READ_CHARACTERS = 2_000
MAX_TERMS = 200
HINT_WEIGHT = 0.5
EARLIER_YEARS = 3

_ASKS_AMOUNT = re.compile(
    r"\bhow (?:many|much|long|old|big|large|often|far|fast)\b|\bwhat (?:percent|number|version|size|price)"
    r"|多少|几|多[久大高长远重]"
)
_ADDRESSES_ASSISTANT = re.compile(
    r"\b(?:you|your|assistant|suggest\w*|recommend\w*|advi[cs]e\w*)\b|[你您]|助手|建议|推荐"
)
_ABOUT_SELF = re.compile(r"\b(?:i|my|mine|we|our)\b|(?<![帮给诉])我|咱")
_FOLLOWS_LINKS = re.compile(
    r"\w (?:that|which|where|who|whom|whose) \w|['’]s \w+['’]s|\bwho\b.{0,60}(?:['’]s| of) \w"
    r"|\bof (?:the|my|our) \w+ (?:of|at|for)\b|的.{1,12}[的谁]|谁.{1,12}的"
)


@dataclass(frozen=True)
class Question:
    terms: dict[str, float]
    """Each term's weight."""
    periods: list[tuple[float, float]]
    """The spans of local days that it may mean, each up to but not including its end."""
    speakers: dict[int, str]
    asks_when: bool
    asks_amount: bool
    addresses_assistant: bool
    about_self: bool
    follows_links: bool
    """It names something by way of something else: "the project that Lin depends on"."""


def read_question(query: str, hint: str, now: datetime) -> Question:
    text = abridge(query)
    plain = normalise(text)
    weights = dict.fromkeys(_ends(terms(abridge(hint)), MAX_TERMS // 2), HINT_WEIGHT)
    return Question(
        terms=weights | dict.fromkeys(_ends(terms(text), MAX_TERMS), 1.0),
        periods=_periods(text, now),
        speakers=possible_speakers(text),
        asks_when=is_when_question(text),
        asks_amount=_ASKS_AMOUNT.search(plain) is not None,
        addresses_assistant=_ADDRESSES_ASSISTANT.search(plain) is not None,
        about_self=_ABOUT_SELF.search(plain) is not None,
        follows_links=_FOLLOWS_LINKS.search(plain) is not None,
    )


def abridge(text: str) -> str:
    half = READ_CHARACTERS // 2
    return text if len(text) <= READ_CHARACTERS else f"{text[:half]}\n{text[-half:]}"


def _ends(found: Iterable[str], most: int) -> list[str]:
    distinct = list(dict.fromkeys(found))
    return distinct if len(distinct) <= most else distinct[: most // 2] + distinct[-most // 2 :]


def _periods(text: str, now: datetime) -> list[tuple[float, float]]:
    """A date with no year, such as "in May", stands for that time in each of the last few years."""
    spans = []
    for period in find_periods(text, now)[:4]:
        days = local_day(period.end) - local_day(period.start)
        for years in range(EARLIER_YEARS + 1 if period.yearless else 1):
            with suppress(ValueError):  # 29 February
                start = local_day(period.start.replace(year=period.start.year - years))
                spans.append((start, start + days))
    return spans
