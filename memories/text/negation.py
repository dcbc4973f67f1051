"""Whether a rewording has dropped or added a "not". Shared words and embeddings both take the two for the same."""

from dataclasses import dataclass

from memories.text.folding import fold
from memories.text.patterns import cue
from memories.text.sentences import split_clauses
from memories.text.tokens import is_unspaced, terms

_NOT = cue(r"""
    not(?! (?:only|just)\b)|no|never|neither|nor|none|without|cannot|[a-z]+n't|non
    (?:do|does|did|is|are|was|were|has|have|had|ca|wo|could|should|would|ai)nt
    stop(?:s|ped)?|quits?|g(?:ave|ives?|iven) up|used to|avoids?|hates?|dislikes?|refuses?
    (?<![差要])不(?![错久仅但管少断如然]|过(?!敏))|没|无(?![锡线论聊])|未(?![来婚])|(?<![特分区性类告级识差个])别(?![人的墅])|戒(?!指)|讨厌|忌
""")
# What follows these is no longer under the "not".
_TURN = cue(r"but|so|because|since|except|instead|just|only|and|但|可是|而是|所以|因为|只|改|换")
# "Sold the car" is rightly reworded as "No longer has a car".
_ENDED = cue(r"no longer|any ?more|stopped|quit|gave up|used to|不再|已经?[不没]|戒|[不没].{1,12}了")
_FILLER = frozenset(terms("longer anymore really ever even actually always usually yet 再 太 能 会 要 想 怎 么 大"))


@dataclass(frozen=True)
class _Clause:
    affirmed: set[str]
    denied: list[list[str]]
    """The words under each "not", in their order."""


def is_opposite(reworded: str, said: str) -> bool:
    """Whether one of the two affirms what the other denies."""
    new, old = _clauses(reworded), _clauses(said)
    if _affirms_what_is_denied(new, old):
        return True
    has_added = not any(clause.denied for clause in old) and not _ENDED.search(fold(reworded))
    return has_added and any(set(words) <= one.affirmed for own in new for words in own.denied for one in old)


def _affirms_what_is_denied(new: list[_Clause], old: list[_Clause]) -> bool:
    affirmed = {word for clause in new for word in clause.affirmed}
    still_denied = [set(words) for clause in new for words in clause.denied]
    true = {word for clause in old for word in clause.affirmed}
    for clause in old:
        # "Lives in Porto" may take its verb from "I don't live in Leeds, I'm in Porto".
        has_other_object = bool(affirmed & true - clause.affirmed)
        for words in clause.denied:
            if any(_is_most(kept, words) or kept <= set(words) for kept in still_denied):
                continue
            own = [word for word in words if word not in true]
            if own and (_is_most(affirmed, own) or (own[0] in affirmed and not has_other_object)):
                return True
    return False


def _is_most(found: set[str], words: list[str]) -> bool:
    return len(found.intersection(words)) * 2 > len(set(words))


def _clauses(text: str) -> list[_Clause]:
    clauses = []
    for span in split_clauses(text):
        for part in _TURN.split(fold(span.of(text))):
            before, *after = map(_words, _NOT.split(part))
            clauses.append(_Clause(set(before), [words for words in after if words]))
    return clauses


def _words(text: str) -> list[str]:
    return [term for term in terms(text) if (len(term) == 1 or not is_unspaced(term)) and term not in _FILLER]
