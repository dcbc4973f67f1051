"""Reads a time however it was spelled, and refuses to guess when it could mean two days."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from typing import Any

from memories.transfer.formats.values import NOTHING
from memories.transfer.records import BadRow, DateOrder

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_WEEKDAY = re.compile(r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?|\(?(?:星期|周|礼拜)[一二三四五六日天]\)?")
_CLOCK = re.compile(
    r"(?P<before>上午|下午|晚上|凌晨|早上|中午)? ?(?<![\d:+])(?P<hour>\d{1,2})"
    r"(?:[:时点](?P<minute>\d{1,2})分?(?::?(?P<second>\d{1,2})(?:[.,](?P<fraction>\d+))?秒?)?|[时点]|(?= ?[ap]\.?m))"
    r" ?(?:(?P<after>[ap])\.?m\.?|(?P<later>上午|下午))?"
    r" ?(?P<utc>z|utc|gmt)? ?(?:(?P<sign>[+-])(?P<hours>\d{1,2})(?::?(?P<minutes>\d\d))?)?(?: ?\([^()]*\))?"
)
_YEAR_FIRST = re.compile(r"(\d{4}) ?[-/.年 ] ?(\d{1,2}) ?[-/.月 ] ?(\d{1,2}) ?[日号.]?")
_YEAR_LAST = re.compile(r"(\d{1,2}) ?[-/.] ?(\d{1,2}) ?[-/.] ?(\d{4}|\d\d)")
_NAMED = (
    re.compile(
        r"(?P<day>\d{1,2})(?:st|nd|rd|th|\.)?(?: of)?[- /]?(?P<month>[a-z]{3,9})\.?,?[- /]?(?P<year>\d{4}|\d\d)"
    ),
    re.compile(r"(?P<month>[a-z]{3,9})\.?[- ]?(?P<day>\d{1,2})(?:st|nd|rd|th)?(?:, ?|[- ]+)(?P<year>\d{4}|\d\d)"),
    re.compile(r"(?P<year>\d{4})[- /](?P<month>[a-z]{3,9})[- /](?P<day>\d{1,2})"),
)
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_EXCEL_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001
_EARLIEST, _LATEST = datetime(1, 1, 3, tzinfo=UTC), datetime(9999, 12, 29, tzinfo=UTC)
_EXAMPLE = "Write it like 2024-03-01 or 2024-03-01 14:30."


@dataclass(frozen=True)
class Times:
    """`order` is asked only when a date is ambiguous, since it may have to look through the file."""

    zone: tzinfo = UTC
    order: Callable[[], DateOrder | None] = lambda: None

    def read(self, value: Any, field: str) -> datetime | None:
        if value is None or (isinstance(value, str) and value.strip().lower() in NOTHING):
            return None
        try:
            moment = self._moment(value, field)
            if not 1 < moment.year < 9999:  # "Never", written 9999-12-31, would overflow on moving between zones.
                return min(max(moment.replace(tzinfo=UTC), _EARLIEST), _LATEST)
            if moment.tzinfo is None:
                return moment.replace(tzinfo=self.zone)
            # An offset is the speaker's own, and "yesterday" is resolved against it. UTC is only how exports write.
            return moment if moment.utcoffset() else moment.astimezone(self.zone)
        except (ValueError, OverflowError, OSError):
            raise BadRow(f"{field}: {_quoted(value)} is not a date. {_EXAMPLE}") from None

    def _moment(self, value: Any, field: str) -> datetime:
        if isinstance(value, datetime):
            return value
        if isinstance(value, date):
            return datetime.combine(value, time())
        text = _tidy(value)
        if _NUMBER.fullmatch(text):
            return _from_number(text)
        try:
            return datetime.fromisoformat(text.upper())
        except ValueError:
            day, clock = _split(text)
            return datetime.combine(self._day(day, field), clock)

    def _day(self, text: str, field: str) -> date:
        if found := _YEAR_FIRST.fullmatch(text):
            return date(*map(int, found.groups()))
        if found := _YEAR_LAST.fullmatch(text):
            return self._year_last(found, field)
        for pattern in _NAMED:
            if found := pattern.fullmatch(text):
                [month] = [number for number, name in enumerate(_MONTHS, 1) if name.startswith(found["month"])]
                return date(_year(found["year"]), month, int(found["day"]))
        raise ValueError

    def _year_last(self, found: re.Match[str], field: str) -> date:
        first, second, year = int(found[1]), int(found[2]), _year(found[3])
        # With a short year, 24/03/01 may also begin with the year, so it settles nothing by itself.
        order = ("dmy" if first == second else _order_shown(found)) if len(found[3]) == 4 else None
        order = order or self.order()
        if order is None:
            raise BadRow(
                f"{field}: {found[0]} is ambiguous: the day or the month may come first. "
                "Set the date order to dmy or mdy, or write it like 2024-03-01."
            )
        return date(year, second, first) if order == "dmy" else date(year, first, second)


def order_shown_by(values: Iterable[Any]) -> DateOrder | None:
    """The order that a file's own dates prove, as 25/03/2024 does. None if they prove neither, or both."""
    orders = set()
    for value in values:
        try:
            found = _YEAR_LAST.fullmatch(_split(_tidy(value))[0])
        except ValueError:
            continue
        if found and (len(found[3]) == 4 or int(found[1]) <= 12):
            orders.add(_order_shown(found))
    orders.discard(None)
    return orders.pop() if len(orders) == 1 else None


def _order_shown(found: re.Match[str]) -> DateOrder | None:
    return "dmy" if int(found[1]) > 12 else "mdy" if int(found[2]) > 12 else None


def _tidy(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float) or len(str(value)) > 100:
        raise ValueError
    return " ".join(unicodedata.normalize("NFKC", str(value)).lower().split()).lstrip("'")


def _year(digits: str) -> int:
    return int(digits) if len(digits) == 4 else int(digits) + (2000 if int(digits) < 70 else 1900)


def _from_number(text: str) -> datetime:
    """Told apart by size: a spreadsheet's day number, 20240301, 20240301143000, or Unix time in any unit."""
    number, digits = float(text), len(text.partition(".")[0])
    if digits == 5:
        return _EXCEL_EPOCH + timedelta(seconds=round(number * 86_400))
    if digits in (8, 12, 14) and text.startswith(("19", "20")):
        return datetime.strptime(text.ljust(14, "0"), "%Y%m%d%H%M%S")  # noqa: DTZ007
    if digits not in (9, 10, 12, 13, 16, 19):
        raise ValueError
    return datetime.fromtimestamp(number / 1000 ** ((digits - 8) // 3), UTC)


def _split(text: str) -> tuple[str, time]:
    text = _WEEKDAY.sub("", text)
    found = _CLOCK.search(text)
    if not found:
        return text.strip(" ,"), time()
    day = re.sub(r"(?: at|(?<=\d)t)$", "", text[: found.start()].strip()) + " " + text[found.end() :].strip()
    return day.strip(" ,"), _clock(found)


def _clock(found: re.Match[str]) -> time:
    hour, half = int(found["hour"]), found["before"] or found["after"] or found["later"]
    if half in ("a", "上午", "凌晨", "早上") and hour == 12:
        hour = 0
    elif (half in ("p", "下午", "晚上") and hour < 12) or (half == "中午" and hour < 3):
        hour += 12
    zone = UTC if found["utc"] else None
    if found["sign"]:
        offset = timedelta(hours=int(found["hours"]), minutes=int(found["minutes"] or 0))
        zone = timezone(offset if found["sign"] == "+" else -offset)
    microsecond = int((found["fraction"] or "").ljust(6, "0")[:6])
    return time(hour, int(found["minute"] or 0), int(found["second"] or 0), microsecond, zone)


def _quoted(value: Any) -> str:
    """A report outlives the upload, so it shows only what can be nothing but a mistyped date."""
    return value if isinstance(value, str) and re.fullmatch(r"\d{1,4}([-/.]\d{1,4}){2}", value) else "the value"
