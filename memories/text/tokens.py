"""Turns text into search terms, the same way for what is stored and for what is asked."""

import re
import threading
import unicodedata
from collections.abc import Iterator

import Stemmer

MAX_TERM_LENGTH = 64

# Scripts written without spaces: Thai, Lao, kana, Han and Hangul.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30fa\u30fc-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\U00020000-\U000323af"
# Indic vowel signs are marks, which \w leaves out.
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])"
_PLAIN_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")
_TOKEN = re.compile(rf"(?P<run>[{_UNSPACED}]+)|(?P<word>{_LETTER}+(?:[-_.]{_LETTER}+)*)")
_PART = re.compile(r"\d+|[^\d\-_.]+")
_CONTRACTION = re.compile(r"(?<=[a-z])(?:n['’]t|['’](?:s|m|d|re|ve|ll))(?![a-z])")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_ACCENT = re.compile("[\u0300-\u036f]")
_INVISIBLE = re.compile("[\u00ad\u200b\u2060\ufeff]")

_STOP_WORDS_TEXT = """
    a about above after again all also am an and any are as at be because been before being below between both but by
    ca can could did do does doing during each few for from further had has have having he her here hers herself him
    himself his how i if in into is it its itself just me might more most must my myself no nor not of off on once only
    or other our ours ourselves out over own same shall she should so some such than that the their theirs them
    themselves then there these they this those through to too under until up very was we were what when where which
    while who whom whose why will with wo would you your yours yourself yourselves
    的 了 是 在 和 与 我 你 您 他 她 它 们 这 那 吗 呢 吧 啊 呀 么 什 哪 谁 怎 个 也 就 都 很 着 过 把 被 有
    什么 怎么 哪个 哪些 哪里 我们 你们 他们 这个 那个 一个 我的 你的
"""
STOP_WORDS = frozenset(_STOP_WORDS_TEXT.split())

# The stemmer only strips endings, so "Where did she go?" would miss "I went".
_IRREGULAR_TEXT = """
    ate,eaten:eat became:become began,begun:begin bought:buy broke,broken:break brought:bring built:build came:come
    caught:catch children:child chose,chosen:choose drank,drunk:drink drew,drawn:draw drove,driven:drive fed:feed
    feet:foot fell,fallen:fall felt:feel flew,flown:fly forgot,forgotten:forget fought:fight found:find gave,given:give
    got,gotten:get grew,grown:grow heard:hear held:hold hid,hidden:hide kept:keep knew,known:know learnt:learn led:lead
    lent:lend lost:lose made:make meant:mean men:man met:meet paid:pay ran:run rode,ridden:ride said:say sang,sung:sing
    sat:sit saw,seen:see sent:send shot:shoot slept:sleep sold:sell spent:spend spoke,spoken:speak stole,stolen:steal
    stood:stand swam,swum:swim taught:teach teeth:tooth thought:think threw,thrown:throw told:tell took,taken:take
    understood:understand went,gone,goes:go woke,woken:wake women:woman won:win wore,worn:wear wrote,written:write
"""
_BASE_FORMS = {
    form: entry.partition(":")[2] for entry in _IRREGULAR_TEXT.split() for form in entry.partition(":")[0].split(",")
}

_threads = threading.local()


def normalise(text: str) -> str:
    """The form in which two texts count as the same: NFKC, case folded, white space collapsed."""
    folded = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).casefold()
    return " ".join(unicodedata.normalize("NFKC", folded).split())


def terms(text: str) -> list[str]:
    """The text's search terms, in order and with repeats.

    Spaced scripts give stemmed words. Unspaced ones give each character and each pair, which finds a word
    inside a sentence with no dictionary. A code such as "XK-220" gives its parts and their join.
    """
    plain = _THOUSANDS.sub("", _CONTRACTION.sub("", normalise(text)))
    found: list[str] = []
    for token in _TOKEN.finditer(plain):
        found.extend(_run_terms(token["run"]) if token["run"] else _word_terms(token["word"]))
    return found


def plain_words(text: str) -> list[str]:
    """Every word as it is written. In Chinese and Japanese, each character counts as one."""
    return _PLAIN_WORD.findall(text)


def is_unspaced(term: str) -> bool:
    """Whether a term is a character or pair from a script written without spaces."""
    token = _TOKEN.match(term)
    return bool(token and token["run"])


def _run_terms(run: str) -> Iterator[str]:
    for start, character in enumerate(run):
        if character not in STOP_WORDS:
            yield character
        pair = run[start : start + 2]
        if len(pair) == 2 and pair not in STOP_WORDS:
            yield pair


def _word_terms(word: str) -> Iterator[str]:
    if not word.isascii():
        word = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", word)))
    parts = _PART.findall(word)
    for part in parts:
        if part not in STOP_WORDS:
            yield _stem(part)
    if len(parts) > 1:
        yield _stem("".join(parts))


def _stem(word: str) -> str:
    # A stemmer is not thread safe. Its cache is off, since no process may keep anyone's words.
    if not hasattr(_threads, "stemmer"):
        _threads.stemmer = Stemmer.Stemmer("english", 0)
    word = word[:MAX_TERM_LENGTH]
    return _threads.stemmer.stemWord(_BASE_FORMS.get(word, word))
