"""The part of a long text that a query is about."""

from memories.text.folding import fold
from memories.text.token_count import ELLIPSIS, trim_to_tokens
from memories.text.tokens import terms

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
