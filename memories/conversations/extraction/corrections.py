"""Reads how a speaker takes something back: "actually...", "100, not 80", "从周二改到周四"."""

import re
from dataclasses import dataclass

from memories.conversations.extraction.cues import cues_for
from memories.conversations.extraction.paraphrases import paraphrased
from memories.text.folding import fold

_APOLOGY = re.compile("(?:sorry|no|不好意思|抱歉|不是?),")
_JOINT = re.compile(r"(?:from|instead of|rather than|从|由)(?:原来的|之前的)? ?$")


@dataclass(frozen=True, slots=True)
class Correction:
    marked: bool = False
    # The folded value that no longer holds, if the speaker named it.
    rejected: str = ""


def read_correction(said: str) -> Correction:
    folded = fold(paraphrased(said))
    cues = cues_for(folded)
    matches = (pattern.search(folded) for pattern in (*(denial for denial, _ in cues.denials), cues.replacement))
    rejected = next((match["old"].strip() for match in matches if match), "")
    return Correction(bool(cues.correction.search(folded) or _APOLOGY.match(folded)), rejected)


def without_denial(text: str) -> str:
    """The statement without the value that it denies, so that a memory does not repeat the old figure."""
    folded = fold(text)
    for pattern, joint in cues_for(folded).denials:
        if match := pattern.search(folded):
            space = " " if joint and match[0].startswith("'") else ""
            return text[: match.start()] + space + joint + text[match.end() :]
    return text


def without_replaced(text: str) -> str:
    """The statement without its "from X" or "instead of X", for when X is on record as history."""
    folded = fold(text)
    match = cues_for(folded).replacement.search(folded)
    joint = match and _JOINT.search(folded, 0, match.start("old"))
    if not (match and joint):
        return text
    return text[: joint.start()].rstrip(" ,") + text[match.end("old") :]
