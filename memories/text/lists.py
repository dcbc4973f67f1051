"""Lists within a message, and words such as "the second one" that pick from them."""

import re

from memories.text.folding import fold
from memories.text.sentences import Span, split_clauses, split_sentences

PICKS = re.compile(
    r"\bthe (first|second|third|fourth|fifth)(?: (?:one|item|point)\b|(?= ?(?:[,.!?;]|$)))"
    r"|\b(?:point|item) ([1-5])\b|第([1-5一二三四五])[条个件点项](?!消息|信息)"
)
COUNTS = re.compile(r"\b(?:two|three|four|five|few) (?:things|points|facts)\b|[两三四五几](?:件事|点)")
_ORDINALS = (("first", "second", "third", "fourth", "fifth"), "12345", "一二三四五")
_PLACES = {word: place for words in _ORDINALS for place, word in enumerate(words)}
_NUMBER = re.compile(r"(?<![\w.])[1-9](?:\)|\.(?!\d)|、) ?|(?<![一-鿿])[一二三四五]是")
_COLON = re.compile(r"(?<!\d):(?!//)")
_JOINT = re.compile(r"、| and (?=are |have )")


def place_named(folded: str) -> int | None:
    """The index of the item that the text picks."""
    picked = PICKS.search(folded)
    return _PLACES[picked[picked.lastindex or 0]] if picked else None


def items_of(text: str) -> list[Span]:
    """Its numbered parts, or else the clauses of the sentence that has the most. What leads to a colon is none."""
    plain = fold(text)
    if len(numbers := list(_NUMBER.finditer(plain))) > 1:
        ends = [*(number.start() for number in numbers[1:]), len(text)]
        return [Span(number.end(), end) for number, end in zip(numbers, ends, strict=True)]
    lead = colon.end() if (colon := _COLON.search(plain)) else 0
    listed = " " * lead + _JOINT.sub(lambda joint: ";".ljust(len(joint[0])), plain[lead:])
    if ";" in plain[lead:]:
        listed = listed.replace(",", "_")
    return max((split_clauses(listed, sentence) for sentence in split_sentences(text)), key=len, default=[])


def is_list(text: str) -> bool:
    """Most sentences have a few clauses, so it must count or number its items, or have three after a colon."""
    plain, count = fold(text), len(items_of(text))
    return bool((count > 1 and (COUNTS.search(plain) or _NUMBER.search(plain))) or (count > 2 and _COLON.search(plain)))
