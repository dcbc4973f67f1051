"""Calendar arithmetic for the date rules. Weeks start on Monday; seasons are the northern meteorological ones."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Literal

Grain = Literal["day", "week", "month", "season", "year"]


@dataclass(frozen=True, slots=True)
class Days:
    """A run of whole days: `first` is in it, `after` is not."""

    first: date
    after: date
    grain: Grain
    yearless: bool = False


@dataclass(frozen=True, slots=True)
class Today:
    """The speaker's day, and which way to read a date that does not say ("on Friday", "in May")."""

    day: date
    future: bool


def days(first: date, count: int = 1) -> Days:
    return Days(first, first + timedelta(days=count), "day" if count <= 3 else "week")


def months(year: int, month: int, count: int = 1) -> Days:
    """`count` months from the given one, which may lie outside 1-12."""
    grain: Grain = "month" if count == 1 else "season" if count < 12 else "year"
    return Days(_first_of(year, month), _first_of(year, month + count), grain)


def _first_of(year: int, month: int) -> date:
    carry, index = divmod(month - 1, 12)
    return date(year + carry, index + 1, 1)


def weekday(today: date, index: int, weeks: int = 0) -> date:
    """The day `index` (Monday is 0) of the week that lies `weeks` from today's."""
    return today + timedelta(days=index - today.weekday() + 7 * weeks)


def shifted(today: date, unit: str, steps: int) -> Days:
    """The calendar day, weekend, week, month, quarter or year that lies `steps` from today's."""
    match unit:
        case "day":
            return days(today + timedelta(days=steps))
        case "weekend":
            return days(weekday(today, 5, steps), 2)
        case "week":
            return days(weekday(today, 0, steps), 7)
        case "month":
            return months(today.year, today.month + steps)
        case "quarter":
            return months(today.year, today.month - (today.month - 1) % 3 + 3 * steps, 3)
    return months(today.year + steps, 1, 12)


def recurring(today: Today, in_year: Callable[[int], Days], direction: str = "") -> Days:
    """Choose the year for something that comes round every year: the "last", "next" or "this" one, or the likeliest."""
    options = []
    for year in range(today.day.year - 4, today.day.year + 5):
        with suppress(ValueError):
            options.append(in_year(year))
    if direction == "this":
        return min(options, key=lambda o: (not o.first <= today.day < o.after, abs(o.first.year - today.day.year)))
    if direction == "last":
        return [option for option in options if option.after <= today.day][-1]
    if direction == "next":
        return [option for option in options if option.first > today.day][:1].pop()
    if today.future:
        return replace([option for option in options if option.after > today.day][:1].pop(), yearless=True)
    return replace([option for option in options if option.first <= today.day][-1], yearless=True)


def nearby_weekday(today: Today, index: int, direction: str = "") -> Days:
    """The day that "last Friday", "next Friday", "this Friday" or plain "Friday" means."""
    back, ahead = (today.day.weekday() - index) % 7, (index - today.day.weekday()) % 7
    steps = {"last": -(back or 7), "next": ahead or 7, "this": index - today.day.weekday()}
    if today.future:
        steps["this"] = ahead
    return days(today.day + timedelta(days=steps.get(direction, ahead if today.future else -back)))
