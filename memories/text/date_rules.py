"""The rule table behind `memories.text.dates`. Every repeat is bounded, so matching is linear in the text."""

import re
from collections.abc import Callable
from datetime import date, timedelta

from memories.text.calendar_ranges import Days, Today, days, months, nearby_weekday, recurring, shifted, weekday
from memories.text.numerals import ENGLISH_NUMBERS, read_number

Match = re.Match[str]
Resolver = Callable[[Match, Today], Days]

# (what must occur in the text for the rule to be worth trying, the rule's pattern, its meaning)
RULES: list[tuple[re.Pattern[str], re.Pattern[str], Resolver]] = []

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12, "春": 3, "夏": 6, "秋": 9, "冬": 12}
_DIRECTIONS = {"last": "last", "past": "last", "previous": "last", "next": "next", "coming": "next", "this": "this"}
_STEPS = {"last": -1, "this": 0, "next": 1}
_VAGUE_COUNTS = {"a": 1, "an": 1, "couple": 2, "few": 3, "several": 4, "几": 3, "两三": 2, "三四": 3, "一两": 1}
_ZH_YEARS = {"大前年": -3, "前年": -2, "去年": -1, "上年": -1, "今年": 0, "本年": 0, "明年": 1, "来年": 1, "后年": 2}
_ZH_UNITS = {"天": "day", "日": "day", "周": "week", "星期": "week", "礼拜": "week", "月": "month", "年": "year"}
_DAY_NAMES = {
    -3: "大前天",
    -2: "day before yesterday|前天|前晚",
    -1: "yesterday|last night|昨天|昨日|昨晚|昨夜",
    0: "today|tonight|this morning|this afternoon|this evening|今天|今日|今早|今晚|今晨",
    1: "tomorrow|明天|明日|明早|明晚",
    2: "day after tomorrow|后天",
    3: "大后天",
}
_NAMED_DAYS = {name: steps for steps, names in _DAY_NAMES.items() for name in names.split("|")}
_HOLIDAY_NAMES = {
    (1, 1): "new year's day|元旦",
    (2, 14): "valentine's day|情人节",
    (5, 1): "劳动节",
    (6, 1): "儿童节",
    (10, 1): "国庆",
    (10, 31): "halloween",
    (12, 24): "christmas eve|平安夜",
    (12, 25): "christmas|圣诞",
    (12, 31): "new year's eve",
}
_HOLIDAYS = {name: day for day, names in _HOLIDAY_NAMES.items() for name in names.split("|")}

# `\b` does not match between a digit or letter and a Chinese character, hence these.
L, R = r"(?<![a-z0-9])", r"(?![a-z0-9])"
_FULL_MONTH = "january|february|march|april|may|june|july|august|september|october|november|december"
MONTH = rf"(?P<month>{_FULL_MONTH}|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)"
YEAR = r"(?P<year>(?:19|20)\d\d)"
DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"
WAY = r"(?:this (?=past|coming))?(?P<way>last|past|previous|next|coming|this)"
_WORD = "|".join(sorted(ENGLISH_NUMBERS, key=len, reverse=True))
COUNT = rf"(?:a (?=couple|few))?(?P<count>\d{{1,3}}|(?:{_WORD})(?:[ -](?:{_WORD}))?|an?|couple|few|several)(?: of)?"
UNIT = r"(?P<unit>day|weekend|week|fortnight|month|year|decade)s?"
ZH_NUMBER = r"(?:\d{1,3}|[一二两三四五六七八九十]{1,3})"
ZH_L = r"(?<![\d一二两三四五六七八九十百千])"
_ZH_SPELT_YEAR = "[一二][九〇零][〇零一二三四五六七八九]{2}"
ZH_YEAR = rf"(?:(?<!\d)(?P<year>(?:19|20)\d\d|{_ZH_SPELT_YEAR}) ?年|(?P<near>{'|'.join(_ZH_YEARS)}))"
ZH_WAY = r"(?<![早晚马以一楼线网加身])(?P<way>上上|下下|上|下|这|本)一?个?"
ZH_COUNT = rf"{ZH_L}(?P<count>{ZH_NUMBER}|几|半) ?个?多?"
ZH_UNIT = r"(?P<unit>天|周|星期|礼拜|月|年)"

_HAS_YEAR, _HAS_MONTH = r"(?:19|20)\d\d", "|".join(_MONTHS)
_HAS_UNIT, _HAS_ZH_UNIT = "day|week|fortnight|month|quarter|year|decade", "[天日周期拜月年季]"


def rule(needs: str, *patterns: str) -> Callable[[Resolver], Resolver]:
    def register(resolve: Resolver) -> Resolver:
        RULES.extend((re.compile(needs), re.compile(pattern), resolve) for pattern in patterns)
        return resolve

    return register


def _get(match: Match, group: str) -> str:
    return match.groupdict().get(group) or ""


def _number(text: str) -> int:
    value = _VAGUE_COUNTS.get(text) or read_number(text)
    if value is None:
        raise ValueError("not a number")
    return value


def _month(match: Match) -> int:
    name = match["month"]
    value = _MONTHS.index(name[:3]) + 1 if name[:3] in _MONTHS else _number(name)
    if not 1 <= value <= 12:
        raise ValueError("not a month")
    return value


def _zh_steps(way: str) -> int:
    return way.count("下") - way.count("上")


def _in_year(match: Match, today: Today, build: Callable[[int], Days]) -> Days:
    """Place a date in the year that the match names, or else in the likeliest one."""
    if year := _get(match, "year"):
        return build(_number(year))
    if near := _get(match, "near"):
        return build(today.day.year + (_ZH_YEARS | _STEPS)[near])
    return recurring(today, build, _DIRECTIONS.get(_get(match, "way"), ""))


_THEN_YEAR = rf"(?:(?:,? ?| of | in ){YEAR}|,? (?:of )?(?P<near>last|this|next) year)"


@rule(_HAS_YEAR, rf"(?<![a-z0-9./-]){YEAR}(?P<s>[-/.])(?P<month>[01]?\d)(?P=s)(?P<day>[0-3]?\d)(?![\d/-]|\.\d)")
@rule(
    _HAS_MONTH,
    rf"{L}{DAY}(?: of |[ -]){MONTH}(?:\.?-?{_THEN_YEAR})?{R}(?! (?:be|have|not)\b)",
    rf"{L}{MONTH}\.? (?:the )?{DAY}{_THEN_YEAR}?{R}",
)
@rule("月", rf"(?:{ZH_YEAR}的? ?|{ZH_L})(?P<month>{ZH_NUMBER}) ?月 ?(?P<day>{ZH_NUMBER}) ?[日号]")
def _full_date(match: Match, today: Today) -> Days:
    return _in_year(match, today, lambda year: days(date(year, _month(match), _number(match["day"]))))


@rule(_HAS_YEAR, rf"(?<![a-z0-9./-])(?P<a>[0-3]?\d)(?P<s>[/.-])(?P<b>[0-3]?\d)(?P=s){YEAR}(?![\d/-]|\.\d)")
def _numeric_date(match: Match, today: Today) -> Days:
    """Month first with slashes, day first otherwise, unless only the other order is a date."""
    month, day = int(match["a"]), int(match["b"])
    if month > 12 or (match["s"] != "/" and day <= 12):
        month, day = day, month
    return days(date(int(match["year"]), month, day))


@rule(
    _HAS_MONTH,
    rf"{L}{MONTH}\.?{_THEN_YEAR}{R}",
    rf"{L}{WAY} (?!may (?:be|not|have|take|help|seem|sound)){MONTH}{R}",
    rf"{L}(?:in|since|during|until|till|by|from|of|early|late|mid|before|after)[ -](?P<only>{MONTH}){R}",
)
@rule("月", rf"(?:{ZH_YEAR}的? ?|{ZH_L})(?P<month>{ZH_NUMBER}) ?月份?")
def _whole_month(match: Match, today: Today) -> Days:
    return _in_year(match, today, lambda year: months(year, _month(match)))


@rule(
    "spring|summer|autumn|fall|winter",
    rf"{L}(?P<season>spring|summer|autumn|fall|winter){_THEN_YEAR}{R}",
    rf"{L}{WAY} (?P<season>spring|summer|autumn|fall|winter){R}",
    rf"{L}(?:in|during|over|since) (?:the )?(?P<only>(?P<season>spring|summer|autumn|fall|winter)){R}(?! boot)",
)
@rule("[春夏秋冬]", rf"{ZH_YEAR}?的?(?P<season>[春夏秋冬])[天季]")
def _season(match: Match, today: Today) -> Days:
    return _in_year(match, today, lambda year: months(year, _SEASONS[match["season"]], 3))


@rule(r"q\d", rf"{L}q(?P<quarter>[1-4]){_THEN_YEAR}?{R}", rf"{L}{YEAR}[ 年]?q(?P<quarter>[1-4]){R}")
@rule("季度", rf"{ZH_YEAR}?的?(?<![上下这])第?(?P<quarter>[一二三四1-4])季度")
def _quarter(match: Match, today: Today) -> Days:
    return _in_year(match, today, lambda year: months(year, 3 * _number(match["quarter"]) - 2, 3))


@rule("年", rf"{ZH_YEAR}(?P<part>上半年|下半年|年?初|年?底|年?末)", r"(?P<part>上半年|下半年|年初|年底|年末)")
def _part_of_year(match: Match, today: Today) -> Days:
    first, count = {"上": (1, 6), "下": (7, 6), "初": (1, 2)}.get(match["part"].strip("年半"), (12, 1))
    named = _get(match, "year") or _get(match, "near")
    return _in_year(match, today, lambda y: months(y, first, count)) if named else months(today.day.year, first, count)


@rule(
    _HAS_YEAR,
    rf"{L}(?:in|since|during|until|till|from|of|year|before|after|early|late|mid)[ -](?P<only>{YEAR}){R}"
    r"(?![.,:/-]\d| ?(?:%|words|dollars|euros|pounds|yuan|people|users|items|rows|steps|ms|met(?:er|re)s|miles))",
)
@rule("年", rf"(?<![以之目提如至以然])(?:{ZH_YEAR})(?![轻级龄纪])")
def _whole_year(match: Match, today: Today) -> Days:
    return _in_year(match, today, lambda year: months(year, 1, 12))


@rule("day|night|morrow|this |[天日晚夜早晨]", rf"(?<![a-z以之目提如至然说证聪])(?:{'|'.join(_NAMED_DAYS)})(?![a-z])")
def _named_day(match: Match, today: Today) -> Days:
    return shifted(today.day, "day", _NAMED_DAYS[match[0]])


@rule("christmas|new year|halloween|valentine", rf"{L}(?:{WAY} )?(?P<name>{'|'.join(_HOLIDAYS)}){_THEN_YEAR}?{R}")
@rule("[旦节庆夜诞]", rf"{ZH_YEAR}?的?(?P<name>{'|'.join(name for name in _HOLIDAYS if not name.isascii())})节?")
def _holiday(match: Match, today: Today) -> Days:
    return _in_year(match, today, lambda year: days(date(year, *_HOLIDAYS[match["name"]])))


@rule(_HAS_UNIT, rf"{L}{WAY} (?P<unit>weekend|week|month|quarter|year){R}")
def _adjacent(match: Match, today: Today) -> Days:
    return shifted(today.day, match["unit"], _STEPS[_DIRECTIONS[match["way"]]])


@rule("before last|after next", rf"{L}(?P<unit>weekend|week|month|year) (?P<way>before last|after next){R}")
def _next_but_one(match: Match, today: Today) -> Days:
    return shifted(today.day, match["unit"], -2 if match["way"] == "before last" else 2)


@rule(_HAS_ZH_UNIT, rf"{ZH_WAY}(?P<unit>周末|周|星期|礼拜|月|季度)(?![期围边])")
def _zh_adjacent(match: Match, today: Today) -> Days:
    unit = (_ZH_UNITS | {"周末": "weekend", "季度": "quarter"})[match["unit"]]
    return shifted(today.day, unit, _zh_steps(match["way"]))


@rule("月", rf"{ZH_WAY}月的?(?P<day>{ZH_NUMBER}) ?[日号]")
def _zh_day_of_month(match: Match, today: Today) -> Days:
    return days(shifted(today.day, "month", _zh_steps(match["way"])).first.replace(day=_number(match["day"])))


@rule(
    "|".join(_WEEKDAYS),
    rf"{L}(?<!every )(?<!each )(?:{WAY} )?(?P<name>(?:mon|tues|wednes|thurs|fri|satur|sun)day)"
    rf"(?: (?:of )?(?P<week>last|this|next) week)?{R}",
    rf"{L}{WAY} (?P<name>mon|tues?|wed|thur?s?|fri|sat){R}",
)
def _weekday(match: Match, today: Today) -> Days:
    index = _WEEKDAYS.index(match["name"][:3])
    if week := _get(match, "week"):
        return days(weekday(today.day, index, _STEPS[week]))
    return nearby_weekday(today, index, _DIRECTIONS.get(_get(match, "way"), ""))


@rule("[周期拜]", rf"(?:{ZH_WAY}|(?<![每一两个]))(?:周|星期|礼拜)(?P<name>[一二三四五六日天1-7])(?![次个起直般定\d])")
def _zh_weekday(match: Match, today: Today) -> Days:
    index = 6 if match["name"] in "日天" else _number(match["name"]) - 1
    way = _get(match, "way")
    return days(weekday(today.day, index, _zh_steps(way))) if way else nearby_weekday(today, index)


def _away(today: date, unit: str, count: str, sign: int) -> Days:
    if count == "半":
        unit, steps = {"year": ("month", 6), "month": ("week", 2)}.get(unit, ("day", 0))
    else:
        unit, factor = {"fortnight": ("week", 2), "decade": ("year", 10)}.get(unit, (unit, 1))
        steps = _number(count) * factor
    if unit == "week":
        return days(today + timedelta(days=7 * sign * steps - 3), 7)
    return shifted(today, unit, sign * steps)


@rule("ago|back", rf"{L}{COUNT} {UNIT} (?:ago|back){R}")
@rule("前", rf"{ZH_COUNT}{ZH_UNIT}多?[以之]?前")
def _ago(match: Match, today: Today) -> Days:
    return _away(today.day, _ZH_UNITS.get(match["unit"], match["unit"]), match["count"], -1)


@rule(
    _HAS_UNIT,
    rf"{L}(?<!hours )(?<!days )(?<!times )in {COUNT} {UNIT}{R}(?! ago)",
    rf"{L}{COUNT} {UNIT} from (?:now|today){R}",
)
@rule("[后过]", rf"{ZH_COUNT}{ZH_UNIT}[以之]?后", rf"再过{ZH_COUNT}{ZH_UNIT}")
def _hence(match: Match, today: Today) -> Days:
    return _away(today.day, _ZH_UNITS.get(match["unit"], match["unit"]), match["count"], 1)


@rule(_HAS_UNIT, rf"{L}(?:past|last) {COUNT} {UNIT}{R}")
@rule("[近去前]", rf"(?:最近|过去|(?<![提之以目])前|近)的?{ZH_COUNT}{ZH_UNIT}")
def _trailing(match: Match, today: Today) -> Days:
    """The time up to now: "the past three weeks", "最近三个月"."""
    unit = _ZH_UNITS.get(match["unit"], match["unit"])
    length = {"day": 1, "fortnight": 14, "month": 30, "year": 365, "decade": 3652}.get(unit, 7)
    count = length // 2 if match["count"] == "半" else length * _number(match["count"])
    grain = days(today.day, count).grain if count < 28 else "month" if count < 365 else "year"
    return Days(today.day - timedelta(days=count), today.day + timedelta(days=1), grain)
