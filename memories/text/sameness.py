"""The part of sameness that needs no judge: equal wording, and the figures and codes that must agree."""

import re
import unicodedata
from collections import Counter

from memories.text.numerals import ENGLISH_NUMBERS, read_number
from memories.text.tokens import normalise

_WORD = re.compile(r"[A-Za-z0-9]+")
# Its case matters: "aB3x" and "kTqW", but not "80K", "9am" or "iPhone".
_CODE = re.compile(r"(?!\d+[A-Za-z]{0,3}$)(?=.*\d).{3,}|(?:.*?[a-z][A-Z]){2}.*")
_LONGEST_CODE = 200
_NUMBER = re.compile(
    rf"(?<![a-z\d])-\d+(?:[.,:/-]\d+)*|\d+(?:[.,:/-]\d+)*|[零〇一二两三四五六七八九十百千万亿]+"
    rf"|\b(?:{'|'.join(ENGLISH_NUMBERS)})\b|[$€£¥%+#<>]"
)
_THOUSANDS = re.compile(r",(?=\d{3}(?!\d))")
_STRESS = re.compile(r"(?<=\bI )(?:really|truly|absolutely) |(?<=我)(?:真的|非常|特别|很)")
_CLOSING = " .。!！"


def same_wording(first: str, second: str) -> bool:
    """Whether two texts differ only in white space, a closing stop, or the case of ordinary words."""
    return normalise(first).rstrip(_CLOSING) == normalise(second).rstrip(_CLOSING) and _codes(first) == _codes(second)


def unstressed(text: str) -> str:
    """Without mere emphasis, which a model takes for a sign of news: "I really like jazz"."""
    return _STRESS.sub("", text)


def same_figures(first: str, second: str) -> bool:
    """A model reads "114" and "141", or "aB3x" and "Ab3X", as much the same."""
    return _numbers(first) == _numbers(second) and _codes(first) == _codes(second)


def _codes(text: str) -> set[str]:
    words = _WORD.findall(unicodedata.normalize("NFKC", text))
    return {word for word in words if len(word) > _LONGEST_CODE or _CODE.fullmatch(word)}


def _numbers(text: str) -> Counter[str]:
    found = (_THOUSANDS.sub("", number) for number in _NUMBER.findall(normalise(text)))
    # "One" and "一" are mostly articles.
    written = (number for number in found if number not in ("one", "一"))
    return Counter(number if number[0].isdigit() else str(read_number(number) or number) for number in written)
