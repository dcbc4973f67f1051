"""The part of a long text that a query is about."""

import math
import re
from collections import defaultdict

from memories.text.folding import fold
from memories.text.sentences import Span, split_sentences
from memories.text.token_count import ELLIPSIS, trim_to_tokens
from memories.text.tokens import is_unspaced, terms

READ_CHARACTERS = 200_000
MAX_TERMS = 40


def excerpt(text: str, query: str, max_tokens: int) -> str:
    """About `max_tokens` of `text`, from where most of the query's terms are, else from its start."""
    opening = trim_to_tokens(text, max_tokens)
    if opening == text or not opening:
        return opening
    wanted, width, folded = list(dict.fromkeys(terms(query)))[:MAX_TERMS], len(opening), fold(text[:READ_CHARACTERS])
    # Terms are looked for in the middle of each window, so that the words around them come along.
    step = max(width // 4, 1)
    starts = range(0, len(folded), step)
    best = max(starts, key=lambda start: sum(term in folded[start : start + 2 * step] for term in wanted))
    start = max(best - step, 0)
    return ELLIPSIS + trim_to_tokens(text[start:], max_tokens) if start else opening


def densest_part(text: str, query: str, width: int) -> tuple[Span, float]:
    """The stretch of at most `width` characters with most of the query's rarer terms, and the share of them in it."""
    folded, wanted = fold(text[:READ_CHARACTERS]), list(dict.fromkeys(terms(query)))[:MAX_TERMS]
    starts = {term: [match.start() for match in re.finditer(_opening(term), folded)] for term in wanted}
    worth = {term: 1 / math.log2(len(found) + 1) if found else 0.5 for term, found in starts.items()}
    # Each term counts once for each of the overlapping windows that it lies in.
    step = max(width // 2, 1)
    windows: defaultdict[int, dict[str, int]] = defaultdict(dict)
    for term, found in starts.items():
        for start in found:
            for window in (start // step - 1, start // step):
                windows[window].setdefault(term, start)
    if not windows:
        return Span(0, 0), 0
    # Of equals, the later one: it may correct the earlier.
    best = max(
        (windows[number] for number in sorted(windows, reverse=True)), key=lambda has: sum(map(worth.__getitem__, has))
    )
    return Span(min(best.values()), max(best.values()) + 1), sum(worth[term] for term in best) / sum(worth.values())


def widened(text: str, core: Span, width: int) -> Span:
    """`core` with the whole sentences around it that fit in `width` characters. An overlong sentence is cut."""
    spare = max(width - (core.end - core.start), 0) // 2
    start, end = max(core.start - spare, 0), min(core.end + spare, len(text))
    sentences = [Span(start + first, start + last) for first, last in split_sentences(text[start:end])]
    if start and len(sentences) > 1 and sentences[0].end <= core.start:
        del sentences[0]
    if end < len(text) and len(sentences) > 1 and sentences[-1].start >= core.end:
        del sentences[-1]
    return Span(sentences[0].start, sentences[-1].end) if sentences else Span(start, end)


def _opening(term: str) -> str:
    """A pattern for the start of a word with this stem. The stemmer turns a last "y" into "i"."""
    if is_unspaced(term):
        return re.escape(term)
    stem = re.escape(term[:-1]) + "[iy]" if term.endswith("i") else re.escape(term)
    return rf"{stem}(?<![a-z].{{{len(term)}}})"
