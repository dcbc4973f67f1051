"""The key under which spellings of one name meet, and the keys that a text could be naming."""

import re
import unicodedata
from itertools import pairwise

MAX_NAME_LENGTH = 100
MAX_NAME_WORDS = 5
MAX_NAME_CHARACTERS = 10

HAN = "\u3400-\u4dbf\u4e00-\u9fff"
_TOKEN = re.compile(rf"[{HAN}]|[^\W_{HAN}]+[+#]*")
_IS_HAN = re.compile(f"[{HAN}]").match
_LEADING = frozenset({"the", "project", "mr", "mrs", "ms", "miss", "dr", "prof", "professor"})
_TRAILING = frozenset({"project", "inc", "ltd", "llc", "plc", "gmbh", "corp", "corporation", "limited", "co"})
_CHINESE_AFFIX = re.compile(r"^项目(?=.{2})|(?<=.{2})(?:项目|股份有限公司|有限责任公司|有限公司|公司|集团|市)$")


def name_key(name: str) -> str:
    """Fold case, width, punctuation, titles and legal forms: "Project Atlas" and "the atlas project" share a key."""
    tokens = _tokens(name)
    while len(tokens) > 1 and tokens[0] in _LEADING:
        del tokens[0]
    while len(tokens) > 1 and tokens[-1] in _TRAILING:
        del tokens[-1]
    return _CHINESE_AFFIX.sub("", _join(tokens))[:MAX_NAME_LENGTH]


def keys_in(text: str, limit: int = 2000) -> list[str]:
    """Return up to `limit` keys that the text could contain, to look up among names that are already known.

    This finds what the rules cannot: a lower-case name in a query, or a Chinese one with nothing to mark its edges.
    """
    tokens = _tokens(text)
    keys: dict[str, None] = {}
    for start, first in enumerate(tokens):
        longest = MAX_NAME_CHARACTERS if _IS_HAN(first) else MAX_NAME_WORDS
        for end in range(start + 1, min(start + longest, len(tokens)) + 1):
            key = _join(tokens[start:end])
            if 1 < len(key) <= MAX_NAME_LENGTH:
                keys[key] = None
        if len(keys) >= limit:
            break
    return list(keys)[:limit]


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(unicodedata.normalize("NFKC", text).casefold())


def _join(tokens: list[str]) -> str:
    parts = tokens[:1]
    for before, token in pairwise(tokens):
        parts.append(token if _IS_HAN(before) or _IS_HAN(token) else f" {token}")
    return "".join(parts)
