"""Figures, dates and addresses in a clause, by kind, so that a sum is set against a sum and not against a date."""

import re
from dataclasses import dataclass

from memories.text.numerals import ENGLISH_NUMBERS, read_number
from memories.text.patterns import EDGE, any_of
from memories.text.sentences import Span

_MONTH = "(?:jan(?:uary)?|feb(?:ruary)?|march|april|may|june|july|aug(?:ust)?|sept?(?:ember)?|(?:octo|novem|decem)ber)"
_ZH = "[零一二两三四五六七八九十百千]"
_NUMBER = rf"(?:\d{{1,12}}(?:[,.]\d{{1,3}}){{0,4}}|{EDGE}(?:{'|'.join(ENGLISH_NUMBERS)}){EDGE})"
_ZH_NUMBER = f"{_ZH}{{1,6}}(?=[万亿元块岁楼层号人个只])|[一二两三四五六七八九][百千]{_ZH}{{0,5}}"
_SCALES = {"k": 1e3, "thousand": 1e3, "grand": 1e3, "m": 1e6, "million": 1e6, "万": 1e4, "w": 1e4, "亿": 1e8}
_KINDS = {
    "email": r"(?<![a-z0-9._+-])[a-z0-9._+-]{1,64}@[a-z0-9.-]{1,100}[a-z]",
    "path": r"(?:https?://|(?<![a-z0-9])~?/)[a-z0-9_./~%?=&:-]{0,200}[a-z0-9/]",
    "date": any_of(rf"""
        \d{{4}}-\d\d-\d\d|(?:\d{{4}}年)?(?:\d\d?|{_ZH}{{1,2}})月(?:(?:\d\d?|{_ZH}{{1,3}})[日号]|[份底初])?
        \d\d?(?:st|nd|rd|th)? (?:of )?{_MONTH}(?:,? \d{{4}})?{EDGE}|the \d\d?(?:st|nd|rd|th)(?! (?:floor|of))
        {EDGE}{_MONTH}(?: \d\d?(?:st|nd|rd|th)?(?!\d))?(?:,? \d{{4}})?{EDGE}
        (?:next |this )?(?:mon|tues|wednes|thurs|fri|satur|sun)days?|tomorrow
        [下这本]?个?(?:周|星期|礼拜)[一二三四五六日天]|[明后]天
    """),
    "time": any_of(rf"""
        \d\d?(?::\d\d)? ?[ap]m{EDGE}|\d\d?:\d\d(?!\d)|{EDGE}noon
        (?:[上下中]午|[早晚]上)?(?:\d\d?|[二两三四五六七八九十]{_ZH}?)点半?
    """),
    "code": r"(?<![a-z0-9])(?:[a-z]{1,12}-?\d[a-z0-9.-]{0,24}(?<![.-])|\d{1,4}(?:[.-]\d{1,5}){2,4})",
}
_TYPED = "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KINDS.items())
_VALUE = re.compile(
    rf"{_TYPED}|(?P<sign>[$€£¥])?(?P<number>{_NUMBER}|{_ZH_NUMBER})(?:st|nd|rd|th)?"
    rf"(?: ?(?P<scale>{'|'.join(_SCALES)}){EDGE})?(?: ?(?P<money>dollars|euros|pounds|yuan|usd|rmb|元|块))?"
)


@dataclass(frozen=True, slots=True)
class Value:
    kind: str
    # Equal for two spellings of one value: "four" and "4", "80k" and "80,000".
    meaning: str
    span: Span


def find_values(folded: str) -> list[Value]:
    return [_value(match) for match in _VALUE.finditer(folded) if match[0] not in ("一", "one", "may")]


def _value(match: re.Match[str]) -> Value:
    span = Span(*match.span())
    if not match["number"]:
        return Value(match.lastgroup or "", re.sub(r"(?<=\d)(?:st|nd|rd|th)| ", "", match[0]), span)
    digits = match["number"].replace(",", "")
    amount = float(digits) if re.fullmatch(r"\d+\.\d+", digits) else read_number(digits)
    meaning = digits if amount is None else f"{amount * _SCALES.get(match['scale'], 1):.15g}"
    return Value("number", meaning, span)
