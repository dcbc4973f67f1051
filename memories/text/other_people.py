"""Whether a statement tells of someone in its speaker's life, and not of the speaker."""

import re

from memories.text.entities.vocabulary import ROLES, either

_PEOPLE = either(frozenset(word for word, role in ROLES.items() if role not in ("pet_of", "leads", "founded")))
_PEOPLE += "|children|parent|family|sibling|baby|妈|爸|哥|姐|弟|妹|父母|家人|宝宝"
_PERSON = rf"(?:{_PEOPLE})s?(?![a-z])"
_NAMES_ONE = re.compile(rf"(?<![a-z]){_PERSON}", re.I)
_OPENS_WITH_ONE = re.compile(
    rf"\W*(?:(?:my|our) (?:[a-z-]+ )?{_PERSON}|我们?[的家]?{_PERSON}|(?:he|she|his|her)\b|[他她])", re.I
)
_SPEAKER = re.compile(r"(?<![a-z])(?:i|me|my|we|us|our)(?![a-z])|我", re.I)


def names_a_role(text: str) -> bool:
    return bool(_NAMES_ONE.search(text))


def is_about_another(statement: str) -> bool:
    """True of "My son wears size 30", and not of "My doctor put me on insulin"."""
    opening = _OPENS_WITH_ONE.match(statement)
    return bool(opening and not _SPEAKER.search(statement, opening.end()))
