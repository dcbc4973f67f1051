"""Whether any text rule's time grows faster than its input, on repetitive texts made of the rules' own words."""

import argparse
import gc
import os
import random
import re
import sys
import time
from collections.abc import Callable
from datetime import UTC, datetime

import django

from memories.text.context_block import strip_context
from memories.text.dates import find_periods, has_time_expression
from memories.text.entities import find_entities
from memories.text.injection import find_injections
from memories.text.personal_data import find_personal_data
from memories.text.sameness import same_figures
from memories.text.sentences import split_clauses
from memories.text.token_count import count_tokens
from memories.text.tokens import terms

Rule = Callable[[str], object]

NOW = datetime(2024, 3, 1, tzinfo=UTC)


def _extract(text: str) -> object:
    from memories.conversations.extraction import figures, reading, reports, wording  # these need Django set up

    return reading.readable(text), reports.reason_for(text), wording.worded(text, text), figures.corrected(text, text)


RULES: dict[str, Rule] = {
    "dates": lambda text: (find_periods(text, NOW), has_time_expression(text)),
    "personal data": find_personal_data,
    "injections": find_injections,
    "entities": find_entities,
    "clauses": split_clauses,
    "sameness": lambda text: same_figures(text, text),
    "extraction": _extract,
    "context blocks": strip_context,
    "keywords": terms,
    "token counts": count_tokens,
}
CHARACTERS = [*"aA19 \n\t.,-_:/@=+'\"()<>[{\\#*一三年月的，。：", "\u0301", "\u200b"]
SHORT, TIMES = 2000, 8
# Linear time gives a ratio of 8, and quadratic 64. Below the floor, a ratio is noise.
WORST_RATIO, FLOOR_SECONDS = 24, 0.03


def rule_words() -> list[str]:
    sources = [each.pattern for each in gc.get_objects() if type(each) is re.Pattern]
    text = " ".join(re.sub(r"\\\w", " ", source) for source in sources if isinstance(source, str))
    return sorted(set(re.findall(r"[A-Za-z]{2,}|[一-鿿]+", text)))


def shapes(chance: random.Random, count: int) -> list[tuple[str, str]]:
    """Each is an opening and a unit to repeat after it."""
    words = rule_words()

    def piece(most: int) -> str:
        return "".join(chance.choice(chance.choice([words, CHARACTERS])) for _ in range(chance.randint(1, most)))

    return [("", unit) for unit in CHARACTERS] + [(piece(3), piece(3)) for _ in range(count)]


def seconds(rule: Rule, opening: str, unit: str, length: int) -> float:
    text = f"{opening}{unit * (length // len(unit))}!"
    started = time.process_time()
    rule(text)
    return time.process_time() - started


def growth(rule: Rule, opening: str, unit: str) -> tuple[float, float]:
    """The time on the long text, and how many times that on the short one it is. A bad ratio is measured again."""
    ratios = []
    for _ in range(3):
        long = seconds(rule, opening, unit, SHORT * TIMES)
        if long < FLOOR_SECONDS:
            return long, 0
        ratios.append(long / seconds(rule, opening, unit, SHORT))
        if min(ratios) < WORST_RATIO:
            break
    return long, min(ratios)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", type=int, default=150)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memoryhub.settings")
    django.setup()
    tried, failed = shapes(random.Random(options.seed), options.shapes), False
    for name, rule in RULES.items():
        results = {shape: growth(rule, *shape) for shape in tried}
        slowest = max(long for long, _ in results.values())
        print(f"{name}: at most {slowest * 1000:.0f} ms for {SHORT * TIMES} characters", flush=True)
        for (opening, unit), (long, ratio) in results.items():
            if ratio >= WORST_RATIO:
                failed = True
                print(f"  worse than linear: {opening!r} + {unit!r} * n, {ratio:.0f} times, {long * 1000:.0f} ms")
    sys.exit(failed)


if __name__ == "__main__":
    main()
