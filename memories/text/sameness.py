"""The part of sameness that needs no judge: equal wording, and the figures and codes that must agree."""

import re
import unicodedata
from collections import Counter

from memories.text.numerals import ENGLISH_NUMBERS, read_number
from memories.text.tokens import normalise, plain_words

_WORD = re.compile(r"[A-Za-z0-9]+")
# Its case matters: "aB3x" and "kTqW", but not "80K", "9am" or "iPhone".
_CODE = re.compile(r"(?!\d+[A-Za-z]{0,3}$)(?=.*\d).{3,}|(?:.*?[a-z][A-Z]){2}.*")
_LONGEST_CODE = 200
_NAMED_A_CODE = re.compile(
    r"(?:\b(?:code|reference|id|key|token|coupon|voucher|handle|username)|[码号]) ?(?:is |[:=是为] ?)([A-Za-z0-9]+)",
    re.IGNORECASE,
)
_PATH = re.compile(r"(?<![\w/\\])(?:~|\.{1,2}|[a-z]{2,8}:/)?/[\w./~%-]*\w", re.ASCII)
_NUMBER = re.compile(
    rf"(?<![a-z\d])-\d+(?:[.,:/-]\d+)*|\d+(?:[.,:/-]\d+)*|[零〇一二两三四五六七八九十百千万亿]+"
    rf"|\b(?:{'|'.join(ENGLISH_NUMBERS)})\b|[$€£¥%+#<>]"
)
_THOUSANDS = re.compile(r",(?=\d{3}(?!\d))")
_STRESS = re.compile(r"(?<=\bI )(?:really|truly|absolutely) |(?<=我)(?:真的|非常|特别|很)")
_CLOSING = " .。!！"


def same_wording(first: str, second: str) -> bool:
    """Whether two texts differ only in white space, a closing stop, or the case of ordinary words."""
    return _folded(first) == _folded(second) and _same_codes(first, second)


def is_recased(first: str, second: str) -> bool:
    """Whether two texts differ in the case of a code or a path, and in nothing else that matters."""
    return _folded(first) == _folded(second) and not _same_codes(first, second)


def agree_in_case(first: str, second: str) -> bool:
    """Whether each code or path that both texts hold is written alike in them."""
    one, other = _cased(first), _cased(second)
    return all(one[word] == other[word] for word in one.keys() & other.keys())


def unstressed(text: str) -> str:
    """Without mere emphasis, which a model takes for a sign of news: "I really like jazz"."""
    return _STRESS.sub("", text)


def same_figures(first: str, second: str) -> bool:
    """A model reads "114" and "141", or "aB3x" and "Ab3X", as much the same."""
    return _numbers(first) == _numbers(second) and _same_codes(first, second)


def swaps_roles(first: str, second: str) -> bool:
    """A model also reads "Anna owes Ben" as "Ben owes Anna": some words have changed places around others.

    One phrase may move as a whole, as in "On Mondays I swim" and "I swim on Mondays".
    """
    one, other = (plain_words(normalise(text)) for text in (first, second))
    own, theirs = Counter(one), Counter(other)
    one, other = ([word for word in words if own[word] == theirs[word]] for words in (one, other))
    differing = [at for at, pair in enumerate(zip(one, other, strict=True)) if pair[0] != pair[1]]
    if not differing:
        return False
    one, other = (words[differing[0] : differing[-1] + 1] for words in (one, other))
    return all(one[at:] + one[:at] != other for at in range(len(one)))


def _folded(text: str) -> str:
    return normalise(text).rstrip(_CLOSING)


def _same_codes(first: str, second: str) -> bool:
    return _codes(first) == _codes(second) and agree_in_case(first, second)


def _cased(text: str) -> dict[str, str]:
    """Words whose case may matter, such as "qwXZ", a path or what follows "code is", by their lower case."""
    plain = unicodedata.normalize("NFKC", text)
    mixed = [word for word in _WORD.findall(plain) if word not in (word.lower(), word.upper(), word.capitalize())]
    words = [*mixed, *sorted(_codes(plain)), *_PATH.findall(plain), *_NAMED_A_CODE.findall(plain)]
    return {word.lower(): word for word in words}


def _codes(text: str) -> set[str]:
    words = _WORD.findall(unicodedata.normalize("NFKC", text))
    return {word for word in words if len(word) > _LONGEST_CODE or _CODE.fullmatch(word)}


def _numbers(text: str) -> Counter[str]:
    found = (_THOUSANDS.sub("", number) for number in _NUMBER.findall(normalise(text)))
    # "One" and "一" are mostly articles.
    written = (number for number in found if number not in ("one", "一"))
    return Counter(number if number[0].isdigit() else str(read_number(number) or number) for number in written)
