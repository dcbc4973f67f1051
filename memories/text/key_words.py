"""The words by which a statement is known again in another sentence."""

import re
from collections.abc import Callable

from memories.text.entities.vocabulary import CHINESE_PLACES
from memories.text.folding import fold
from memories.text.numerals import read_number
from memories.text.sentences import Span
from memories.text.tokens import STOP_WORDS, is_unspaced, terms

# These say nothing of what a statement is about.
_EMPTY = frozenset(
    terms(
        """
        user get go like love make want need take use know say tell think also really actually still just much many one
        now today new last next thing stuff ok okay yes yeah oh well btw lol please thanks sure let redacted
        用户 现在 已经 一直 其实 还是 可以 一下 一点 比较 就是 因为 所以 但是 而且 另外 平时
        最近 喜欢 觉得 知道 好的 事情
        """
    )
)
_SPELLED_OUT = re.compile(r"(?<![\w-])\d(?:[- ]\d){2,}(?![\w-])")
_CHINESE_NUMBER = re.compile("[零一二两三四五六七八九十百千]{2,}")
_TOKEN = re.compile(r"(?=([\u3400-\u9fff]{2}))|(?<![a-z0-9])(?=([a-z0-9]+(?:[-_.,][a-z0-9]+)*))")
_YEAR = re.compile(r"(?:19|20)\d\d")


def key_words(text: str) -> set[str]:
    """Stems, numbers and pairs of Chinese characters, without those that only join or soften."""
    plain = _SPELLED_OUT.sub(lambda digits: re.sub(r"\D", "", digits[0]), fold(text))
    found = [term for term in terms(plain) if term in CHINESE_PLACES or not _only_joins(term)]
    words = {term for term in found if len(term) > 1 or term.isdecimal()} - _EMPTY
    words |= {str(number) for run in _CHINESE_NUMBER.findall(plain) if (number := read_number(run))}
    return words or {term for term in found if is_unspaced(term) and len(term) == 1}


def _only_joins(term: str) -> bool:
    return is_unspaced(term) and not STOP_WORDS.isdisjoint(term)


def spans_of_words(text: str, is_wanted: Callable[[str], bool]) -> list[Span]:
    """Where the text has a wanted key word, in order. Those of Chinese characters may overlap."""
    tokens = (Span(*match.span(match.lastindex or 0)) for match in _TOKEN.finditer(fold(text)))
    return [token for token in tokens if any(map(is_wanted, key_words(token.of(text))))]


def is_code(word: str) -> bool:
    """Whether a key word is a value that two sentences hardly share by chance. 30 and 2024 and 5000 are not."""
    if word.isdecimal():
        return len(word.rstrip("0")) >= 4 and not _YEAR.fullmatch(word)
    return len(word) >= 5 and word.isascii() and sum(map(str.isdecimal, word)) >= 3
