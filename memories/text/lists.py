"""Lists within a message, and words such as "the second one" that pick from them."""

import re

from memories.text.folding import fold
from memories.text.sentences import Span, split_clauses, split_sentences

_NTH, _FEW = "first|second|third|fourth|fifth|sixth|1st|2nd|3rd|[4-9]th|middle|last", "two|three|four|[2-4两三四]"
_ALONE = r"(?: (?:ones?|items?|points?|bullets?|entry|entries)\b|(?= ?(?:[,.!?;]|$)| (?:and|too|please|pls|only)\b))"
PICKS = re.compile(
    rf"\bthe (?P<end>first|last) (?P<many>{_FEW}){_ALONE}|(?P<zh_end>前|后)面?(?P<zh_many>{_FEW})[条个件点项]"
    rf"|\b(?:the|(?<=and)) ?(?P<nth>{_NTH}){_ALONE}|(?P<zh_last>最后)(?:一|那)[条个件点项]"
    r"|(?:#|\b(?:points?|items?|numbers?|no\.|forget|delete|remove|drop) |把)"
    r"(?P<numbers>[1-9](?:(?:, ?| and | ?[&和、] ?)#?[1-9])*)(?![a-z0-9]|[.,-]\d)"
    r"|第(?P<zh_nths>[1-9一二三四五六](?:[、和]第?[1-9一二三四五六])*)[条个件点项](?!消息|信息)"
)
COUNTS = re.compile(r"\b(?:two|three|four|five|few) (?:things|points|facts)\b|[两三四五几](?:件事|点)")
_ORDINALS = ("first second third fourth fifth sixth", "1st 2nd 3rd 4th 5th 6th 7th 8th 9th", "一 二 三 四 五 六")
_NUMBERS = {word: number for words in _ORDINALS for number, word in enumerate(words.split(), 1)}
_NUMBERS |= {"two": 2, "两": 2, "three": 3, "four": 4} | {str(number): number for number in range(1, 10)}
_MARK = re.compile(
    r"(?m)^[ \t]*[-*•] |(?<![\w.])[1-9](?:\)|\.(?!\d)|、) ?|(?<![一-鿿])(?:[一二三四五]是|第[一二三四五][,、:])"
)
_COLON = re.compile(r"(?<!\d):(?!//)")
_JOINT = re.compile(r"、| and (?=are |have |you\b)")


def places_picked(folded: str, count: int) -> set[int]:
    """The indexes that the text picks from a list of so many."""
    places: set[int] = set()
    for pick in PICKS.finditer(folded):
        if many := pick["many"] or pick["zh_many"]:
            from_start = (pick["end"] or pick["zh_end"]) in ("first", "前")
            places.update(range(count)[: _NUMBERS[many]] if from_start else range(count)[-_NUMBERS[many] :])
        elif pick["nth"] in ("middle", "last") or pick["zh_last"]:
            places.add(count // 2 if pick["nth"] == "middle" else count - 1)
        else:
            words = [pick["nth"]] if pick["nth"] else pick["numbers"] or pick["zh_nths"]
            places.update(_NUMBERS[word] - 1 for word in words if word in _NUMBERS)
    return places.intersection(range(count))


def items_of(text: str) -> list[Span]:
    """Its marked parts. Or else, of what follows any colon, the statements or one statement's clauses."""
    plain = fold(text)
    if len(marks := list(_MARK.finditer(plain))) > 1:
        last_end = plain.find("\n", marks[-1].end())
        ends = [*(mark.start() for mark in marks[1:]), len(text) if last_end < 0 else last_end]
        return [Span(mark.end(), end) for mark, end in zip(marks, ends, strict=True)]
    lead = colon.end() if (colon := _COLON.search(plain)) else 0
    listed = " " * lead + _JOINT.sub(lambda joint: ";".ljust(len(joint[0])), plain[lead:])
    if ";" in plain[lead:]:
        listed = listed.replace(",", "_")
    sentences = [one for one in split_sentences(" " * lead + text[lead:]) if "?" not in one.of(plain)]
    return max([sentences, *(split_clauses(listed, sentence) for sentence in sentences)], key=len)


def is_list(text: str) -> bool:
    """Most sentences have a few clauses, so it must count or mark its items, or have three after a colon."""
    plain, count = fold(text), len(items_of(text))
    return bool((count > 1 and (COUNTS.search(plain) or _MARK.search(plain))) or (count > 2 and _COLON.search(plain)))
