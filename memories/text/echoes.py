"""Finds where a reply repeats a statement, as in "Noted, the budget is 80k"."""

from collections.abc import Iterable

from memories.text.sentences import Span, split_clauses
from memories.text.tokens import terms

# A longer reply is read only this far: an acknowledgement comes first.
READ_CHARACTERS = 4000


def find_echoes(reply: str, statements: Iterable[str]) -> list[Span]:
    """The clauses of `reply` that share a number with one of `statements`, or half of its words."""
    wanted = [words for statement in statements if (words := set(terms(statement)))]
    clauses = split_clauses(reply[:READ_CHARACTERS]) if wanted else []
    return [clause for clause in clauses if _repeats_any(set(terms(clause.of(reply))), wanted)]


def _repeats_any(words: set[str], statements: list[set[str]]) -> bool:
    for statement in statements:
        shared = words & statement
        if 2 * len(shared) >= len(statement) or any(word.isdigit() and len(word) > 1 for word in shared):
            return True
    return False
