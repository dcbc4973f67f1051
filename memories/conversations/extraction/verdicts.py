"""Decides whether one statement is worth keeping, and as what."""

import re

from memories.conversations.extraction.candidates import Reason
from memories.conversations.extraction.corrections import without_denial
from memories.conversations.extraction.cues import Cues, meanings
from memories.conversations.extraction.endings import tells_of_an_ending
from memories.conversations.extraction.reply_form import sets_reply_form
from memories.conversations.extraction.statements import Statement
from memories.text.dates import has_time_expression
from memories.text.folding import fold
from memories.text.patterns import HAN

MAX_STATEMENT_LENGTH = 600

_LETTERS = re.compile(r"[^\W_]")
_VALUE = re.compile(
    r"\d|\w@\w|(?<!\w)[/~][\w.]|[\u3400-\u9fff]/[a-z]|https?://|[一二两三四五六七八九十][万千百岁楼层]|午.{1,2}点"
)
_NAME = re.compile(
    r"(?<=[a-z] )(?!I\b)[A-Z]\w|^[A-Z]\w+(?:'s| [A-Z])|[老小][王李张刘陈杨黄赵周吴]|[总姐哥工](?=[是负说])"
)
_NAMED_SUBJECT = re.compile(
    r"(?:[A-Z][a-z]+\.? ){1,3}"
    r"(?:(?:in|from) [a-z]+ [a-z]+s|is (?:the|in charge|on leave)|(?:work|live|lead|manage|own|handle|report|run)s) "
    r"|.{2,4}(?:负责|担任|分管|离职|入职)|.{2,12}(?:对接|在管|归.{2,3}管)"
    r"|[老小]?[王李张刘陈杨黄赵周吴徐孙马朱胡郭何林罗郑](?:[总工姐哥]|经理|老师|医生|主任)"
)
_TODAY = re.compile("today|tonight|this (?:morning|afternoon|evening)|recently|lately|今天|最近|刚才")
_WORD = re.compile(r"[^\W\u3400-\u9fff]+(?:['./@-][^\W\u3400-\u9fff]+)*")
_WHEREABOUTS = re.compile(
    r"the (?:[\w-]+ ){1,3}(?:is|are|lives?|goes|go) (?:kept |stored |out )?(?:in|on|under|behind|at|inside|next to) "
    r"|.{2,10}(?:放在|存在|存放在|位于)"
)
# This many concrete words make a statement about the speaker worth keeping, whatever its grammar.
_TELLING = 3
# Kinds whose cues also occur in talk about the world at large, and of those, the ones that seldom do.
_SELF_EVIDENT = {Reason.ERROR, Reason.HEALTH, Reason.PREFERENCE}
_DOUBTFUL = {Reason.ERROR, Reason.PROJECT, Reason.RESULT, Reason.HEALTH, Reason.PREFERENCE, Reason.GOAL}


def judge(statement: Statement, text: str) -> Reason:
    """The reason for keeping or dropping a user's statement, whose words are `text`."""
    cues, folded = statement.cues, fold(text)
    if len(text) > MAX_STATEMENT_LENGTH:
        return Reason.OVER_LIMIT
    if _is_chatter(folded, cues):
        return Reason.SMALL_TALK
    if _is_instruction(folded, cues):
        return Reason.INSTRUCTION
    if cues.question.search(folded) and not (statement.stressed and cues.person.match(folded)):
        return Reason.QUESTION
    kind = next((reason for reason, pattern in cues.kinds if pattern.search(folded)), None)
    if statement.stressed:
        return kind or (Reason.INSTRUCTION if cues.request.search(folded) else Reason.FACT)
    if cues.hypothetical.search(folded) and not (kind is Reason.ERROR and cues.fix.search(folded)):
        return Reason.HYPOTHETICAL
    if _is_correction(statement, text):
        return kind or Reason.CORRECTION
    if tells_of_an_ending(text) and not cues.transient.search(folded):
        return kind or Reason.FACT
    return _junk(folded, kind, cues) or _worth(text, folded, kind, cues)


def judge_assistant(statement: Statement, text: str) -> Reason:
    """Of an assistant's words only its reports of finished work, and of faults it traced, are kept."""
    cues, folded = statement.cues, fold(text)
    if len(text) > MAX_STATEMENT_LENGTH or not cues.report.search(folded):
        return Reason.ASSISTANT
    if cues.guess.search(folded) or cues.question.search(folded) or _is_chatter(folded, cues):
        return Reason.ASSISTANT
    return Reason.ERROR if cues.fix.search(folded) else Reason.RESULT


def has_detail(text: str) -> bool:
    """Whether the text holds a figure, an address, a name or a time."""
    return bool(_VALUE.search(text) or _NAME.search(text) or has_time_expression(text))


def _is_chatter(folded: str, cues: Cues) -> bool:
    return not _LETTERS.search(cues.chatter.sub("", folded))


def _is_instruction(folded: str, cues: Cues) -> bool:
    ordered = cues.instruction.search(folded) or sets_reply_form(folded)
    if not ordered or cues.one_off.search(folded) or cues.payload.search(folded):
        return False
    polite = folded.startswith(
        ("can you", "could you", "would you", "will you", "能不能", "可以", "你能", "能否", "你可以")
    )
    return polite or not (cues.question.search(folded) and not cues.subordinate.search(folded))


def _is_correction(statement: Statement, text: str) -> bool:
    if statement.cues.social.search(fold(text)) and not has_detail(text):
        return False
    named = statement.corrects or without_denial(text) != text
    return bool(named) and has_detail(text) and not statement.cues.transient.search(fold(text))


def _junk(folded: str, kind: Reason | None, cues: Cues) -> Reason | None:
    if kind in (Reason.TODO, Reason.DECISION, Reason.IDENTITY):
        return Reason.TRANSIENT if cues.transient.search(folded) else None
    if cues.request.search(folded):
        return Reason.REQUEST
    if cues.social.search(folded) and kind not in (Reason.HEALTH, Reason.ERROR):
        return Reason.SMALL_TALK
    if cues.transient.search(folded) and kind not in (Reason.HEALTH, Reason.PREFERENCE, Reason.ERROR):
        return Reason.TRANSIENT
    return None


def _worth(text: str, folded: str, kind: Reason | None, cues: Cues) -> Reason:
    """The verdict on a plain statement, which needs something concrete in it and something to tie it to the speaker."""
    detail, concrete = has_detail(_TODAY.sub("", text)), _length(cues.chatter.sub(" ", cues.vague.sub(" ", folded)))
    work, personal = bool(cues.work.search(folded)), bool(cues.personal.search(folded))
    if not detail and (not concrete or (not kind and not work and cues.aside.search(folded))):
        return Reason.SMALL_TALK
    words = _length(folded)
    if kind and (kind not in _DOUBTFUL or personal or (words > 2 and (work or detail or kind in _SELF_EVIDENT))):
        return kind
    if personal:
        changes = (meanings.ENDED, meanings.ENDED_BY_PARTICLE, meanings.CHANGED)
        lasting = any(pattern.search(folded) for pattern in (cues.lasting, *changes))
        if words < 1.5 or not (detail or work or lasting or concrete >= _TELLING):
            return Reason.SMALL_TALK
        return Reason.EVENT if cues.past.search(folded) else Reason.FACT
    if words <= 2 or cues.pronoun.match(folded) or cues.generic.match(folded):
        return Reason.IMPERSONAL
    if _NAMED_SUBJECT.match(text) or _WHEREABOUTS.match(folded):
        return Reason.FACT
    anchored = _VALUE.search(text) or (detail and (work or folded.startswith("the "))) or (work and words > 4)
    return Reason.FACT if anchored and cues.predicate.search(folded) else Reason.IMPERSONAL


def _length(folded: str) -> float:
    """In words, of which a Chinese one has two characters on average."""
    return len(HAN.findall(folded)) / 2 + len(_WORD.findall(folded))
