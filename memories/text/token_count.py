"""Estimates of a chat model's token count, on the high side.

The caller's model is unknown and real tokenizers download their tables at run time, so this counts by rule:
a token for up to four letters, one for each digit or mark, and one and a half for each Chinese character.
"""

import re

ELLIPSIS = "…"

# A change of case starts a new piece, so that keys and hashes, which tokenize badly, count for more than words.
_ASCII_PIECE = re.compile(r"[A-Z]?[a-z]{1,4}|[A-Z]{1,2}| {2,4}| (?=\d)|[\x00-\x1f!-@\[-`{-\x7f]")
_ASCII = re.compile(r"[\x00-\x7f]+")
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
# No token of the estimate covers more characters than this: a space, a capital and four letters.
_WIDEST_TOKEN = 6


def count_tokens(text: str) -> int:
    """How many tokens `text` is likely to take at most."""
    tokens = len(_ASCII_PIECE.findall(text))
    if text.isascii():
        return tokens
    rest = _ASCII.sub("", text)
    half_tokens = len(rest.encode("utf-8", "surrogatepass")) + 2 * len(_ASTRAL.findall(rest))
    return tokens + (half_tokens + 1) // 2


def could_fit(text: str, max_tokens: int) -> bool:
    """False for a text too long to be worth counting."""
    return len(text) <= (max_tokens + 1) * _WIDEST_TOKEN


def fits(text: str, max_tokens: int) -> bool:
    """Whether `text` is within `max_tokens`, without reading more of a long text than it must."""
    return could_fit(text, max_tokens) and count_tokens(text) <= max_tokens


def trim_to_tokens(text: str, max_tokens: int, *, keep_end: bool = False) -> str:
    """`text` cut to `max_tokens`, with an ellipsis at the cut. With `keep_end`, the cut is in the middle."""
    if fits(text, max_tokens):
        return text
    low, high = 0, min(len(text) - 1, max_tokens * _WIDEST_TOKEN)
    # Within 3% of the longest cut is near enough.
    while high - low > low // 32:
        middle = (low + high + 1) // 2
        if count_tokens(_cut(text, middle, keep_end)) <= max_tokens:
            low = middle
        else:
            high = middle - 1
    return _cut(text, low, keep_end) if low else ""


def _cut(text: str, length: int, keep_end: bool) -> str:
    tail = length // 3 if keep_end else 0
    return text[: length - tail] + ELLIPSIS + text[len(text) - tail :]
