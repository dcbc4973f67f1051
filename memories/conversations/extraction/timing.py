"""Pins a statement's relative dates, since "yesterday" means another day by the time it is recalled."""

import re
from datetime import datetime, timedelta

from memories.text.dates import Period, find_periods
from memories.text.folding import fold
from memories.text.patterns import cue
from memories.text.topics import is_chinese

_STAMP = re.compile(r" ?[(（]\d{4}(?:-\d\d){0,2}(?:/\d{4}(?:-\d\d){1,2})?[)）]")
_RELATIVE = cue("""
    yesterday|today|tonight|tomorrow|ago|last|next|this|from now|in (?:an?|\\d+|[a-z]+) (?:day|week|month|year)s?
    [昨今明前后去][天日晚早年]|[上下这本]一?个?(?:周|星期|礼拜|月|季度)|[天周月年期][以之]?[前后]
""")
_HABIT = cue("every|each|usually|always|weekly|birthday|anniversary|每|通常|一般|平时|经常|生日|纪念日|今年.{1,4}岁")


def dated(content: str, said_at: datetime, *, future: bool, recurring: bool = False) -> tuple[str, datetime | None]:
    """The content with the calendar date after each relative one, and the time of the event that it tells of."""
    folded = fold(content)
    if recurring or _HABIT.search(folded):
        return content, None
    periods = find_periods(content, said_at, future=future)
    template = "（{}）" if is_chinese(content) else " ({})"
    for period in reversed(periods):
        start, end = period.span
        if _RELATIVE.search(folded[start:end]) and folded[end : end + 1] != "'":
            content = content[:end] + template.format(_stamp(period)) + content[end:]
    return content, _moment(periods[0], said_at) if periods else None


def undated(content: str) -> str:
    """The content without the dates that `dated` added."""
    return _STAMP.sub("", content)


def _stamp(period: Period) -> str:
    digits = {"day": 10, "week": 10, "month": 7, "season": 7, "year": 4}[period.grain]
    first, last = (day.date().isoformat()[:digits] for day in (period.start, period.end - timedelta(days=1)))
    return first if first == last else f"{first}/{last}"


def _moment(period: Period, said_at: datetime) -> datetime:
    """Noon on the period's first day, which is the same date in UTC for nearly every offset; or now, within it."""
    return said_at if period.start <= said_at < period.end else period.start + timedelta(hours=12)
