"""Finds the words on which a chat model's fact rests, and weighs whether they say it."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from enum import IntEnum

from memories.conversations.extraction.candidates import Said
from memories.providers.prompts.extraction import Fact
from memories.text.entities import find_names
from memories.text.folding import fold
from memories.text.numerals import ENGLISH_NUMBERS, read_number
from memories.text.sentences import Span, split_clauses, split_sentences
from memories.text.tokens import is_unspaced, terms
from memories.text.topics import is_chinese
from memories.visibility.meaning import Meaning

# The share of a fact's words that the speaker used, and the likeness of the two, for each degree of support.
FIRM_SHARE, FIRM_LIKENESS = 0.6, 0.75
NAMED_SHARE = 0.5
LOOSE_SHARE, LOOSE_LIKENESS = 0.2, 0.35
# In words, or in Chinese characters.
LONGEST_SWAP = 2

_SPEAKER = frozenset(terms("user speaker 用户"))
_JOINT = re.compile(r"[,;，；]| (?:and|but|because) |并且|而且|因为")
_DATE = re.compile(r"\d{4}-\d\d(?:-\d\d)?")
_IN_WORDS = re.compile(rf"[零〇一二两三四五六七八九十百千万亿]+|\b(?:{'|'.join(ENGLISH_NUMBERS)})\b")


class Support(IntEnum):
    NONE = 0
    # It is about the same thing, but may say more, or something else.
    LOOSE = 1
    FIRM = 2


def find_quote(fact: Fact, sent: Sequence[Said]) -> tuple[int, Span | None]:
    """The message that holds the fact's quote, and where. Without one, the message that the fact names."""
    quote, order = fold(fact.quote.strip()), _likeliest_first(fact, sent)
    for position in order if quote else []:
        if (start := fold(sent[position].text).find(quote)) >= 0:
            return position, Span(start, start + len(quote))
    return order[0] if order else 0, None


def locate(fact: Fact, sent: Sequence[Said]) -> tuple[int, Span | None]:
    """The message and the clauses in it on which a fact rests: by its quote, or else by shared words."""
    words, (position, quoted) = _words(fact.content), find_quote(fact, sent)
    if quoted:
        return position, _supporting(sent[position].text, words, quoted)[1] or quoted
    scored = [(place, *_supporting(sent[place].text, words)) for place in _likeliest_first(fact, sent)]
    position, _, span = max(scored, key=lambda found: found[1], default=(0, 0, None))
    return position, span


def support(content: str, source: Said, span: Span, shown: str, meaning: Meaning) -> Support:
    """`shown` is all that the model read, from which it may take the name that "she" or "it" stands for."""
    cited = f"{source.question} {sentences_around(source.text, span).of(source.text)}"
    words, rows = _words(content) - _words(source.name), meaning.of([content, span.of(source.text), cited])
    likeness = float((rows[1:] @ rows[0]).max()) if rows is not None else 0
    share = len(words & _words(cited)) / (len(words) or 1)
    if share < LOOSE_SHARE and likeness < LOOSE_LIKENESS:
        return Support.NONE
    # A translation spells names its own way.
    names = _words(" ".join(find_names(content))) if is_chinese(content) == is_chinese(cited) else set()
    if not (names <= _words(shown) and _figures(content) <= _figures(shown, in_words=True)):
        return Support.LOOSE
    if _swaps_a_word(content, cited, shown) or _adds_a_clause(content, cited, shown, meaning):
        return Support.LOOSE
    borrowed = (words & _words(source.text)) | (words & names)
    # "Lives in Duluth" rests on "we're in Duluth": beside a name that was said, fewer of the words need have been.
    needed = NAMED_SHARE if names & _words(cited) else FIRM_SHARE
    is_firm = len(borrowed | (words & _words(cited))) >= needed * len(words) or likeness >= FIRM_LIKENESS
    return Support.FIRM if is_firm else Support.LOOSE


def sentences_around(text: str, span: Span) -> Span:
    touched = [span, *(one for one in split_sentences(text) if one.overlaps([span]))]
    return Span(min(one.start for one in touched), max(one.end for one in touched))


def draws_on(content: str, other: str, own: str) -> bool:
    """Whether the content has a word of the other text that its own source lacks."""
    return bool(_words(content) & _words(other) - _words(own))


def _swaps_a_word(content: str, cited: str, shown: str) -> bool:
    """As in "teaches violin on Saturdays" for the piano. The opening verb may change, and a figure's form."""
    said, written = _in_order(cited), _in_order(content)
    for change, start, end, first, last in SequenceMatcher(None, said, written, autojunk=False).get_opcodes():
        old, new = " ".join(said[start:end]), written[first:last]
        if change != "replace" or not first or len(new) > LONGEST_SWAP:
            continue
        if figures := _figures(" ".join(new)):
            if (were := _figures(old, in_words=True)) and not figures & were:
                return True
        elif end - start <= LONGEST_SWAP and not set(new) <= _words(shown):
            return True
    return False


def _adds_a_clause(content: str, said: str, shown: str, meaning: Meaning) -> bool:
    """Whether a part of the fact would have no support by itself."""
    read, parts = _words(shown), _JOINT.split(content)
    unsaid = [part for part in parts if len(_words(part) & read) < LOOSE_SHARE * len(_words(part))]
    if len(parts) == 1 or not unsaid:
        return False
    rows = meaning.of([*unsaid, *(clause.of(said) for clause in split_clauses(said))])
    return rows is None or bool(
        ((rows[: len(unsaid)] @ rows[len(unsaid) :].T).max(axis=1, initial=0) < LOOSE_LIKENESS).any()
    )


def _likeliest_first(fact: Fact, sent: Sequence[Said]) -> list[int]:
    readable = [position for position, one in enumerate(sent) if one.text.strip()]
    return sorted(readable, key=lambda position: (f"m{position + 1}" != fact.message, sent[position].role != "user"))


def _supporting(text: str, words: set[str], within: Span | None = None) -> tuple[int, Span | None]:
    """How many of the words the best clause shares, and the span of those that share at least half as many."""
    near = [span for span in split_clauses(text) if not within or (span.start < within.end and within.start < span.end)]
    shared = [len(words & _words(span.of(text))) for span in near]
    if not any(shared):
        return 0, None
    most = max(shared)
    first = last = shared.index(most)
    while first > 0 and shared[first - 1] * 2 >= most:
        first -= 1
    while last + 1 < len(near) and shared[last + 1] * 2 >= most:
        last += 1
    return most, Span(near[first].start, near[last].end)


def _words(text: str) -> set[str]:
    return set(_in_order(text))


def _in_order(text: str) -> list[str]:
    """Of Chinese, single characters: a rewording keeps those, and few of their pairs."""
    return [term for term in terms(text) if (len(term) == 1 or not is_unspaced(term)) and term not in _SPEAKER]


def _figures(text: str, *, in_words: bool = False) -> set[str]:
    """Without their zeros, since "40k" may become "40,000". A date may have been worked out, so it is left out."""
    plain = fold(text)
    spelled = [str(read_number(run) or "") for run in _IN_WORDS.findall(plain)] if in_words else []
    return {digits.strip("0") for digits in [*re.findall(r"\d+", _DATE.sub("", plain)), *spelled]} - {""}
