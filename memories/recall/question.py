"""What the wording of a query says, before anything is looked up."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from memories.store.traits import local_day, possible_speakers
from memories.text.dates import Period, find_periods, is_when_question
from memories.text.key_words import key_words
from memories.text.sentences import split_sentences
from memories.text.small_talk import is_small_talk
from memories.text.tokens import is_unspaced, normalise, terms

BARE_WORDS = 2
# Of a longer query, the start and the end are read.
READ_CHARACTERS = 2_000
MAX_TERMS = 200
HINT_WEIGHT = 0.5
EARLIER_YEARS = 3
# What a term counts for if it only frames the question, is part of a date, or is said in passing.
MINOR_WEIGHT = 0.3
# A Chinese character is in two pairs as well.
CHARACTER_WEIGHT = 0.5

_FRAMING_WORDS = """
    kind type sort mention say tell discuss talk conversation usually often ever like likely prefer favorite favourite
    enjoy interest activity thing name get happen many much long recently specific consider based according please know
    remember remind
    具体 提到 分别 如何 多少 是什 了什 了哪 是哪 在哪 哪位 哪种 哪家 么样 为什 根据 通常 进行 相关 关于 期间 主要 请问
    一下 来着 对了 顺便 话说 的那 那位 的人 几个 有几 当中 是多 是谁
"""
_FRAMING = frozenset(terms(_FRAMING_WORDS))
# The days that each part of a month starts and ends with, generously.
_MONTH_PARTS = (
    (re.compile(r"(?:early|(?:start|beginning|first week) of)\W*@|@的?(?:初|上旬)"), 0, 12),
    (re.compile(r"(?:mid|middle of)\W*@|@的?中旬"), 9, 22),
    (re.compile(r"(?:late|(?:end|last week) of)\W*@|@的?(?:底|末|下旬)"), 18, 31),
)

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
    is_bare: bool
    """It is a word or two, as typed into a search box."""
    is_small_talk: bool
    follows_links: bool
    """It names something by way of something else: "the project that Lin depends on"."""


def read_question(query: str, hint: str, now: datetime) -> Question:
    text = abridge(query)
    plain = normalise(text)
    periods, asked = find_periods(text, now)[:4], asking_part(text)
    weights = {term: HINT_WEIGHT * _weight(term) for term in _ends(terms(abridge(hint)), MAX_TERMS // 2)}
    major = set(terms(_without(text, periods))).intersection(terms(asked))
    weights |= {term: _weight(term, term in major) for term in _ends(terms(text), MAX_TERMS)}
    return Question(
        terms=weights,
        periods=_days(text, periods),
        speakers=possible_speakers(text),
        asks_when=is_when_question(text),
        asks_amount=_ASKS_AMOUNT.search(plain) is not None,
        addresses_assistant=_ADDRESSES_ASSISTANT.search(plain) is not None,
        about_self=_ABOUT_SELF.search(plain) is not None,
        is_bare=len(text.split()) <= BARE_WORDS and sum(map(is_unspaced, text)) <= 2 * BARE_WORDS,
        is_small_talk=is_small_talk(key_words(text)),
        follows_links=_FOLLOWS_LINKS.search(plain) is not None,
    )


def abridge(text: str) -> str:
    half = READ_CHARACTERS // 2
    return text if len(text) <= READ_CHARACTERS else f"{text[:half]}\n{text[-half:]}"


def asking_part(text: str) -> str:
    """The questions in a text that is mostly something else, such as small talk. Otherwise the whole of it."""
    sentences = (sentence.of(text) for sentence in split_sentences(text))
    asked = " ".join(sentence for sentence in sentences if sentence.endswith(("?", "？")))
    return asked if len(asked) < 0.6 * len(text) and len(set(terms(asked)) - _FRAMING) > 1 else text


def _weight(term: str, major: bool = True) -> float:
    weight = 1 if major and term not in _FRAMING else MINOR_WEIGHT
    return weight * CHARACTER_WEIGHT if len(term) == 1 and is_unspaced(term) else weight


def _without(text: str, periods: list[Period]) -> str:
    for start, end in (period.span for period in reversed(periods)):
        text = f"{text[:start]} {text[end:]}"
    return text


def _ends(found: Iterable[str], most: int) -> list[str]:
    distinct = list(dict.fromkeys(found))
    return distinct if len(distinct) <= most else distinct[: most // 2] + distinct[-most // 2 :]


def _days(text: str, periods: list[Period]) -> list[tuple[float, float]]:
    """A date with no year, such as "in May", stands for that time in each of the last few years."""
    spans = []
    for period in periods:
        first, days = 0, local_day(period.end) - local_day(period.start)
        if 28 <= days <= 31:
            start, end = period.span
            around = f"{text[:start][-20:]}@{text[end:][:3]}".lower()
            first, days = next(((a, min(b, days)) for part, a, b in _MONTH_PARTS if part.search(around)), (0, days))
        for years in range(EARLIER_YEARS + 1 if period.yearless else 1):
            with suppress(ValueError):  # 29 February
                day = local_day(period.start.replace(year=period.start.year - years))
                spans.append((day + first, day + days))
    return spans
