"""Asks the judge which of an assistant's sentences give a fact away: "Zoloft" and "your SSRI" share no word."""

from collections.abc import Sequence

from django.db import connection

from memories.providers.judges import Parts, judge_echoes

# It takes about a millisecond a token, so it reads only so many sentences of a message, and so many for one fact.
IN_A_MESSAGE, IN_ALL, LONGEST = 16, 60, 240
# The log odds from which a sentence is hidden. They were set on the development scenarios of `benchmarks/forgetting`.
LEAST = -3.5


class Allusions:
    """To a `fact`, which a `successor` may have replaced. With no fact, or in a transaction, none is found."""

    def __init__(self, fact: str = "", successor: str = "") -> None:
        self.fact, self.successor = fact, successor
        self.left = IN_ALL if fact and not connection.in_atomic_block else 0

    def among(self, sentences: Sequence[str], *, later: bool) -> set[int]:
        """Their places. A `later` sentence that fits the successor better is about that."""
        read = [f"{sentence[:LONGEST]} " for sentence in sentences[: min(IN_A_MESSAGE, self.left)]]
        self.left -= len(read)
        found = {place: odds for place, odds in enumerate(_judged(self.fact, read)) if odds >= LEAST}
        rivals = _judged(self.successor, read) if found and later and self.successor else []
        return {place for place, odds in found.items() if not rivals or odds > rivals[place]}


def _judged(fact: str, sentences: Sequence[str]) -> list[float]:
    return (judge_echoes(fact, [Parts.of(sentences)]) or []) if sentences else []
