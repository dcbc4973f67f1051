"""Names in Latin script: runs of capitalised words, with care for the word that opens a sentence."""

import re
from collections.abc import Iterator

from . import vocabulary as known
from .keys import HAN, MAX_NAME_WORDS
from .values import Kind, Name

_LETTERS = rf"[^\W_{HAN}]"
_WORD = re.compile(rf"{_LETTERS}+(?:(?:[-_]|['’](?=[A-Z])|\.(?=\d|js\b)){_LETTERS}+)*[+#]*|&")
_SENTENCE_BREAK = re.compile(r"[.!?:;\n\"“•*(\[。！？-]")
_HAN = re.compile(f"[{HAN}]")
_VERB_ENDING = re.compile(r"(?:[^aiousy]s|ays|uys|oys|..ed|...ing|...ly)$")
_PROJECT_BEFORE = re.compile(r"(?:\bproject (?:called |named )?|项目 ?)$", re.IGNORECASE)
_PROJECT_AFTER = re.compile(r" project\b| ?项目")
_IN_ADDRESS = frozenset("@/\\=")

Word = re.Match[str]


def names(text: str) -> Iterator[Name]:
    words = list(_WORD.finditer(text))
    inside = {word[0] for index, word in enumerate(words) if not _opens_sentence(text, words, index)}
    index = 0
    while index < len(words):
        if not _could_be_name(text, words[index]):
            index += 1
            continue
        end = _end_of_run(text, words, index)
        if _opens_sentence(text, words, index) and not _opener_is_name(text, words, index, end, inside):
            index += 1
            continue
        if name := _name(text, words[index:end]):
            yield name
        index = end


def _could_be_name(text: str, word: Word) -> bool:
    spelling = word[0]
    if len(spelling) < 2 or spelling.lower() in known.NEVER_NAMES or spelling[0].isdigit():
        return False
    before, after = text[word.start() - 1 : word.start()], text[word.end() : word.end() + 1]
    is_placeholder = before == "[" and spelling.isupper()
    return spelling != spelling.lower() and not is_placeholder and before not in _IN_ADDRESS and after != "@"


def _gap(text: str, words: list[Word], index: int) -> str:
    return text[words[index - 1].end() if index else 0 : words[index].start()]


def _opens_sentence(text: str, words: list[Word], index: int) -> bool:
    gap = _gap(text, words, index)
    if _HAN.search(gap[-2:] + text[words[index].end() : words[index].end() + 2]):
        return False
    return index == 0 or bool(_SENTENCE_BREAK.search(gap))


def _end_of_run(text: str, words: list[Word], start: int) -> int:
    end = start + 1
    while end < len(words) and end - start < MAX_NAME_WORDS:
        previous, gap = words[end - 1][0].lower(), _gap(text, words, end)
        if gap != " " and not (gap == ". " and previous in known.TITLES):
            break
        if _could_be_name(text, words[end]):
            end += 1
        elif _connects(text, words, end):
            end += 2
        else:
            break
    return end


def _connects(text: str, words: list[Word], index: int) -> bool:
    """Whether a small word joins two halves of a name: "Bank of China", but not "Lin of Acme"."""
    word = words[index][0]
    if word not in known.CONNECTORS or index + 1 == len(words) or _gap(text, words, index + 1) != " ":
        return False
    if word == "of" and words[index - 1][0].lower() not in known.ORGANISATION_WORDS:
        return False
    return _could_be_name(text, words[index + 1])


def _opener_is_name(text: str, words: list[Word], start: int, end: int, inside: set[str]) -> bool:
    spelling = words[start][0]
    word = spelling.lower()
    if word in known.OPENERS or word in known.VERBS or word in known.ROLES:
        return False
    if spelling in inside or spelling[1:] != word[1:] or any(letter.isdigit() for letter in word):
        return True
    looks_like_verb = bool(_VERB_ENDING.search(word)) and word not in known.NAMES_LIKE_VERBS
    if end - start > 1:
        return not looks_like_verb or _acts(text, words, end)
    return _acts(text, words, end) and not (looks_like_verb and word.endswith(("ing", "ed")))


def _acts(text: str, words: list[Word], after: int) -> bool:
    """Whether what follows a run of words treats it as the sentence's subject."""
    if after == len(words):
        return False
    gap, word = _gap(text, words, after), words[after][0]
    if gap in ("'", "’"):
        return word == "s"
    if gap in (", ", " ("):
        return word in ("my", "our", "who", "also", "aka", "known")
    if word == "and" and after + 1 < len(words):
        return words[after + 1][0][0].isupper()
    return gap == " " and (word in known.VERBS or (len(word) > 4 and word.endswith("ed")))


def _name(text: str, run: list[Word]) -> Name | None:
    lowered = [word[0].lower() for word in run]
    if all(
        word in known.OPENERS or word in known.TITLES or word in known.ROLES or word == "project" for word in lowered
    ):
        return None
    start, end = run[0].start(), run[-1].end()
    if suffix := _PROJECT_AFTER.match(text, end):
        return Name(text[start:end], Kind.PROJECT, start, suffix.end())
    if prefix := _PROJECT_BEFORE.search(text[max(0, start - 16) : start]):
        return Name(text[start:end], Kind.PROJECT, start - len(prefix[0]), end)
    return Name(text[start:end], _kind(lowered), start, end)


def _kind(words: list[str]) -> Kind:
    if words[0] in known.TITLES:
        return Kind.PERSON
    if "project" in words:
        return Kind.PROJECT
    if len(words) > 1 and not known.ORGANISATION_WORDS.isdisjoint(words):
        return Kind.ORGANISATION
    if len(words) > 1 and words[-1] in known.PLACE_WORDS:
        return Kind.PLACE
    return Kind.THING
