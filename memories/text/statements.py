"""Whether two short texts say the same thing. Vectors can't tell: "I eat fish" sits next to "I don't eat fish"."""

import re
from dataclasses import dataclass
from enum import Enum

from memories.text.entities import find_names, name_key
from memories.text.entities.keys import HAN
from memories.text.entities.vocabulary import ROLES, either, words
from memories.text.numerals import ENGLISH_NUMBERS, read_number
from memories.text.tokens import normalise, terms


class Likeness(Enum):
    DIFFERENT = "different"
    """They differ in a number, a negation, a time or whom they are about: never to be merged."""
    UNSURE = "unsure"
    """Nothing rules it out, but the words differ: only a chat model may call them the same."""
    CONTAINED = "contained"
    """One only adds an adverb to the other, or a short phrase at its end."""
    SAME = "same"


_FILLER = words(
    """a an the i me my mine myself user users is am are be being that this it its of do does really very much so quite
    just actually also too indeed definitely truly currently now please note remember btw there has have lot
    我 用户 的 了 是 很 非常 特别 真的 挺 十分 比较 也 都 啊 呀 吧 呢 哦 其实 现在 目前 请 记住 一个 平时 都会"""
)
_SYNONYMS = {
    word: group.split()[0]
    for group in (
        "like likes love loves enjoy enjoys prefer prefers fond",
        "dislike dislikes hate hates",
        "live lives living reside resides",
        "favourite favorite",
        "colour color",
        "called named name",
        "in at on for",
        "every each",
        "喜欢 喜爱 爱好 偏爱 偏好 爱",
        "讨厌 厌恶",
        "住在 居住在 家住 住",
    )
    for word in group.split()
}
# Adding, dropping or swapping one of these changes what is said.
_DECISIVE = frozenset(ROLES) | words(
    """not no never none nor neither without nobody nothing stop stopped quit off except unless dislike rarely seldom
    hardly barely sometimes occasionally only almost maybe perhaps might may could should must if want wants wanted
    plan plans hope hopes wish wishes will would was were had did used former formerly ex old new previous next last
    before after until since more less most least over under above below he she they his her their we our you your
    yesterday today tomorrow tonight morning afternoon evening night monday tuesday wednesday thursday friday saturday
    sunday january february march april june july august september october november december first second third fourth
    fifth half twice hundred thousand million billion ante pm or ? < > = ≠ % $ € £ ¥
    不 没 别 无 非 未 勿 戒 否 讨厌 很少 偶尔 只 几乎 可能 也许 如果 想 打算 计划 希望 将 曾
    以前 之前 之后 前 后 上 下 旧 新 他 她 你 我们 昨 今 明 早 晚 或 吗 半"""
)
_ADVERBS = frozenset(terms("always usually still generally normally strongly absolutely severely")) | words(
    "一直 总是 通常 一般"
)
# Beside these, the order of words carries the meaning: "tea over coffee".
_DIRECTED = words("to than from over into instead by then 比 到 从 给 向 被 把 先")

_CHINESE_WORDS = frozenset(
    word for word in (*_FILLER, *_SYNONYMS, *_DECISIVE, *_ADVERBS) if re.fullmatch(f"[{HAN}]{{2,}}", word)
)
_NUMBER = r"(?<![a-z\d])-\d+(?:[.,:/-]\d+)*|\d+(?:[.,:/-]\d+)*|[零〇一二两三四五六七八九十百千万亿]+"
_TOKEN = re.compile(rf"{either(_CHINESE_WORDS)}|{_NUMBER}|[{HAN}]|[^\W\d_{HAN}]+[+#]*|[^\w\s.,;:!'\"’“”、。()-]")
_IS_NUMBER = re.compile(_NUMBER).fullmatch
# A letter that labels a thing counts as a number: "room A", "gate 5b", "B座".
_LABEL = re.compile(rf"(?<=\w )[A-HJ-Z]\b|(?<=\d)[A-Za-z]\b|(?<![A-Za-z])[A-Za-z](?=[{HAN}])")
# Other ways of saying the same, each with its plain form.
_REWORDINGS = (
    (re.compile(r"\b(?:can['’]?t|cannot)\b"), "can not"),
    (re.compile(r"\bwon['’]t\b"), "will not"),
    (re.compile(r"n['’]t\b"), " not"),
    (re.compile(r"(?<=\w)['’](?:s|m|re|ve)\b"), ""),
    (re.compile(r"\bwith no\b"), "without"),
    (re.compile(r"(?<=\d) ?a\.?m\b"), " ante"),
    (re.compile(r"(?<=\d) ?p\.?m\b"), " pm"),
    (re.compile(r"\bon (\w+day|weekend)s\b"), r"every \1"),
    (re.compile(r"\b(likes?|loves?|prefers?|hates?) to\b"), r"\1"),
)
_ABOUT_USER = re.compile(r"(?:the )?user (?!.*\b(?:and|with|said|says|thinks)\b)")
_THEIR = re.compile(r"\b(?:his|her|their)\b")
# "Tea" and "tea cakes" are two things; "tea" and "tea with milk" are one.
_OPENS_PHRASE = words("in with")


@dataclass(frozen=True)
class Statement:
    words: tuple[str, ...]
    """What is left when filler is dropped and synonyms are folded, in order."""
    numbers: tuple[str, ...]
    decisive: tuple[str, ...]
    names: tuple[str, ...]


def read_statement(text: str) -> Statement:
    kept, numbers, decisive = [], [], []
    for token in _TOKEN.findall(_plain(text)):
        word = _SYNONYMS.get(token, token)
        if word in _FILLER:
            continue
        if word in ENGLISH_NUMBERS or _IS_NUMBER(word):
            word = _number(word)
            numbers.append(word)
        elif word in _DECISIVE or word.removesuffix("s") in _DECISIVE:
            decisive.append(word)
        elif word.isascii() and word.isalpha() and word not in _DIRECTED:
            word = "".join(terms(word)) or word
        kept.append(word)
    numbers += [letter.lower() for letter in _LABEL.findall(text)]
    names = tuple(name_key(name) for name in find_names(text))
    return Statement(tuple(kept), tuple(numbers), tuple(decisive), names)


def compare(first: Statement, second: Statement) -> Likeness:
    if first.numbers != second.numbers or first.decisive != second.decisive or not (first.words and second.words):
        return Likeness.DIFFERENT
    if first.words == second.words:
        return Likeness.SAME
    if sorted(first.words) == sorted(second.words):
        return Likeness.SAME if _is_rotation(first, second) else Likeness.DIFFERENT
    if first.names != second.names:
        return Likeness.DIFFERENT
    shorter, longer = sorted((_without_adverbs(first), _without_adverbs(second)), key=len)
    added = longer[len(shorter) :]
    adds_little = not added or (added[0] in _OPENS_PHRASE and len(added) <= 3)
    return Likeness.CONTAINED if adds_little and longer[: len(shorter)] == shorter else Likeness.UNSURE


def _without_adverbs(statement: Statement) -> list[str]:
    return [word for word in statement.words if word not in _ADVERBS]


def _is_rotation(first: Statement, second: Statement) -> bool:
    """Whether one only moves a phrase from the end to the front: "Blue is my favourite colour"."""
    if not _DIRECTED.isdisjoint(first.words) or max(len(first.names), len(second.names)) > 1:
        return False
    return f" {' '.join(first.words)} " in f" {' '.join(second.words * 2)} "


def _plain(text: str) -> str:
    plain = normalise(text)
    for wording, replacement in _REWORDINGS:
        plain = wording.sub(replacement, plain)
    return _THEIR.sub("", plain) if _ABOUT_USER.match(plain) else plain


def _number(word: str) -> str:
    value = None if word[0].isdigit() else read_number(word)
    return re.sub(r",(?=\d{3}(?!\d))", "", word) if value is None else str(value)
