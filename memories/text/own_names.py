"""The name that a speaker gives themselves, which need not be that of their account."""

import re

from memories.text.entities.vocabulary import LOOK_LIKE_NAMES, SURNAMES, either
from memories.text.tokens import STOP_WORDS, is_unspaced, normalise

READ = 500

_NAME = "[A-ZÀ-Þ][a-zß-ÿ]+"
_HAN_NAME = f"(?!{either(LOOK_LIKE_NAMES)})(?:[{SURNAMES}][一-鿿]{{1,2}}?|[小老][{SURNAMES}])"
_PLAINLY = re.compile(
    r"\b(?i:my name(?: is|['’]s)) ([A-Za-zÀ-ÿ]{2,})"
    rf"|\b(?i:(?:can|just|please|friends|people) call me|i go by) ({_NAME})"
    rf"|(?:我叫|我的名字[是叫]|叫我)({_HAN_NAME})(?=[\W吧就]|$)"
)
# "I'm Italian" has the same form, so this counts only where people greet one another.
_I_AM = re.compile(
    rf"\b(?i:i['’]?m|i am) ({_NAME})(?= ?(?:[^\w\s'’-]|$)| (?:btw|by the way))|我是({_HAN_NAME})(?=\W|$)"
)
_MEETING = re.compile(r"(?i)\b(?:hi|hello|hey|introduc\w+|your name|meet you|btw|by the way)\b|[你您家]好|认识|介绍")


def may_be_name(word: str) -> bool:
    """Whether `own_name` could give this normalised word."""
    return bool(re.fullmatch(_HAN_NAME, word)) if is_unspaced(word) else word.isalpha() and word not in STOP_WORDS


def own_name(text: str) -> str:
    """Normalised, and empty if the text gives none."""
    text = text[:READ]
    found = _PLAINLY.search(text) or (_MEETING.search(text) and _I_AM.search(text))
    return normalise(found[found.lastindex or 0]) if found else ""
