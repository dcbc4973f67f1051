"""Dates and periods named in Chinese or English text, resolved against the time at which it was said."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, time

from memories.text.calendar_ranges import Days, Grain, Today
from memories.text.date_rules import RULES
from memories.text.folding import fold

_TIME_WORDS = re.compile(
    r"(?<![a-z])(?:yesterday|today|tonight|tomorrow|ago|recently|lately|the other (?:day|week|night)"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)days?|weekends?|christmas"
    r"|january|february|april|june|july|august|september|october|november|december"
    r"|(?:in|of|since|until|by|last|next|early|late|\d\d?(?:st|nd|rd|th)?) ma(?:y|rch)|ma(?:y|rch) \d+(?:st|nd|rd|th)?"
    r"|(?:last|next|this|past|coming) (?:night|morning|afternoon|evening|week|month|quarter|year"
    r"|spring|summer|autumn|fall|winter|mon|tues?|wed|thur?s?|fri|sat)"
    r"|(?:\d|an?|one|two|three|four|five|six|seven|eight|nine|ten|few|several|couple(?: of)?) (?:day|week|month|year)s?"
    r"|(?:in|since|of|until) (?:19|20)\d\d|\d(?::\d\d)? ?[ap]m|o'clock)(?![a-z])"
    r"|(?<!\d)(?:(?:19|20)\d\d[-/.]\d\d?[-/.]\d|\d\d?[-/.]\d\d?[-/.](?:19|20)\d\d)"
    r"|[昨今明前后][天日晚早年]|去年|最近|刚才|周末|[上下这本]一?个?(?:周|星期|礼拜|月|季度)"
    r"|(?:周|星期|礼拜)[一二三四五六日天]|[春夏秋冬][天季]|年[初底末]|春节|国庆|元旦|中秋"
    r"|[\d一二两三四五六七八九十几半] ?个?(?:年|月|天|周|星期|点[半钟])|\d ?点"
)
_WHEN = re.compile(
    r"(?:^|[.?!,;:] ?|\b(?:and|so|but|since|until|by|remember|recall|know|me) )when\b"
    r"(?! (?:i|we|you|he|she|they)\b.{0,200},)"
    r"|\bwhen (?:did|do|does|is|was|were|are|will|has|have|had)\b|\bhow long\b"
    r"|\b(?:what|which) (?:date|day|time|week|month|year|season)\b|\bhow many (?:days|weeks|months|years)\b"
    r"|什么时候|啥时候|何时|什么时间|什么日子|哪一?[天年]|哪个?(?:月|星期|周)"
    r"|几月|几号(?![楼线房])|几点|多久|多长时间|(?:周|星期|礼拜)几"
)


@dataclass(frozen=True, slots=True)
class Period:
    """A time named at `text[span[0]:span[1]]`. It runs from `start` up to, but not including, `end`."""

    span: tuple[int, int]
    start: datetime
    end: datetime
    grain: Grain
    # The text gave no year ("in May"), so the nearest one was assumed.
    yearless: bool


def find_periods(text: str, reference: datetime, *, future: bool = False) -> list[Period]:
    """The periods that `text` names, in order, as whole days in `reference`'s own time zone.

    A date that does not say which way it points ("on Friday", "5月7日") is the latest such, or with `future` the next.
    Where rules overlap the longest match wins, and one that names no real day ("30 February") gives nothing.
    """
    periods, covered = [], 0
    matches = _matches(fold(text), Today(reference.date(), future))
    for span, found in sorted(matches, key=lambda item: (item[0][0], -item[0][1])):
        if span[0] < covered:
            continue
        covered = span[1]
        if found:
            start, end = (datetime.combine(day, time.min, reference.tzinfo) for day in (found.first, found.after))
            periods.append(Period(span, start, end, found.grain, found.yearless))
    return periods


def has_time_expression(text: str) -> bool:
    """Whether the text says when or for how long, even vaguely ("recently", "for three years")."""
    return _TIME_WORDS.search(fold(text)) is not None


def is_when_question(query: str) -> bool:
    """Whether the query asks for a time or a duration."""
    return _WHEN.search(fold(query).strip()) is not None


def _matches(folded: str, today: Today) -> Iterator[tuple[tuple[int, int], Days | None]]:
    for needs, pattern, resolve in RULES:
        if not needs.search(folded):
            continue
        for match in pattern.finditer(folded):
            span = match.span("only" if "only" in pattern.groupindex else 0)
            try:
                yield span, resolve(match, today)
            except (ValueError, OverflowError, IndexError):
                yield span, None
