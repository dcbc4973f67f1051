"""Greetings, thanks and praise: clauses that tell nothing about anybody."""

import re
from collections.abc import Set

from memories.text.key_words import key_words
from memories.text.sentences import Span, split_clauses, split_sentences

_SAID = """
    hi hey hello bye goodbye cheers thanks appreciate welcome sorry congrats congratulations luck
    wow yay yep nope haha omg ugh hmm aw aww great good nice cool awesome amazing wonderful fantastic lovely perfect
    glad happy hope sound look see talk chat soon later lot mean word kind help support agree definitely totally
    absolutely exactly right true indeed anyway worry problem care something anything everything always
    你好 您好 谢谢 多谢 感谢 再见 晚安 早安 哈哈 加油 恭喜 不错 明白 收到 辛苦 客气 抱歉
"""
_WORDS = frozenset(word for said in _SAID.split() for word in key_words(said))
_GREETS = re.compile(r"(?:hi|hey|hello|dear|thanks|thank you|bye) \w+\W*", re.IGNORECASE)


def is_small_talk(words: Set[str]) -> bool:
    """Of a clause with these key words."""
    return words <= _WORDS


def without_small_talk(text: str, names: Set[str]) -> str:
    """`names` are the key words of the speakers' names, by which they only address each other."""
    kept = []
    for sentence in split_sentences(text):
        telling = [span for span in split_clauses(text, sentence) if not _only_greets(span.of(text), names)]
        kept += [Span(telling[0].start, telling[-1].end).of(text)] if telling else []
    return "\n".join(kept)


def _only_greets(clause: str, names: Set[str]) -> bool:
    words = key_words(clause)
    introduces = not words.isdisjoint(names) and clause.lower().startswith(("i ", "i'm", "i’m", "我"))
    addresses = len(words - _WORDS) == 1 and _GREETS.fullmatch(clause)
    return bool(addresses or is_small_talk(words - names)) and not introduces
