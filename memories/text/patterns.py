"""Readable word lists as regular expressions, for text that has been through `fold`."""

import re

HAN = re.compile("[\u3400-\u9fff]")
# `\b` does not match between a Chinese character and a letter or digit; this only refuses the inside of a word.
EDGE = r"(?:(?<![a-z])|(?![a-z]))"


def any_of(lines: str) -> str:
    """One group from alternatives spread over lines. A line that starts with `~` continues the one before."""
    joined = "|".join(line.strip() for line in lines.strip().splitlines())
    return f"(?:{joined.replace('|~', '')})"


def cue(lines: str) -> re.Pattern[str]:
    """Any of the alternatives, as whole words."""
    return re.compile(f"{EDGE}{any_of(lines)}{EDGE}")
