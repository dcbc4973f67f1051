"""Puts other ways of saying a thing into the one form that comparison reads: "I report to Ada" is "My manager is Ada".

Each form is a natural sentence, because a correction may take over its words.
"""

import re

from memories.conversations.extraction import endings
from memories.conversations.extraction.cues.english_words import ROLES

_WE = r"(?:I|[Ww]e|[Tt]hey)(?:['’]ve| have)?(?: just| now| finally)?"
_THING = r"(?:my|our|the)(?: (?!from|to )[\w-]+){1,4}?"
_NAME = r"[A-Z][\w-]+(?: [A-Z][\w-]+)?"
_NOW = r"(?: now| these days| any ?more)?"
_END = r"(?=\W*$|[,;])"
_ZH = "[^，,；;。]"
_ZH_END = "(?=[。！!]?$|[，,；;])"

_FORMS = tuple(
    (re.compile(pattern), form)
    for pattern, form in (
        (
            rf"^{_WE} (?:changed|switched|pushed|postponed|rescheduled|extended|brought(?=.* forward)|raised|lowered)"
            rf" ({_THING})(?: back| forward)? to ",
            r"\1 has changed to ",
        ),
        (
            r" (?:has |have |was |got )?(?:been )?(?:extended|delayed|slipped|brought forward) (?:to|until) ",
            " has moved to ",
        ),
        (rf"^{_WE} (?:migrated|ported) ({_THING}) to ({_NAME}){_END}", r"We now use \2 for \1"),
        (rf"^{_WE} (?:replaced|swapped) ({_NAME}) (?:with|for) ", r"We switched from \1 to "),
        (r"^(I|We)(?:['’]ve| have)? (?:decided|chosen|chose|opted) to use ", r"\1 use "),
        (r"^(I .{2,60}?) and (?:took|taken) up ", r"\1, I have taken up "),
        (rf"^(I|We)\S*(?: \w+)? (?:dropp|ditch)(?:ed|ing) ({_NAME}) in favou?r of ", r"\1 switched from \2 to "),
        (r"^I(?:['’]d| would) rather (?:have|take|use) ", "I prefer "),
        (rf"^({_NAME}) is( now)? (my|our) ({ROLES})({_NOW}){_END}", r"\3 \4 is\2 \1\5"),
        (rf"^{_WE} (?:been |got |was )?promoted to (?:an? )?", "I'm now a "),
        (rf"(?<=[ed] )(?:an?|my|our|the) ([\w+ -]{{2,30}}?) (?:subscription|membership){_END}", r"\1"),
        (rf"^I( now)? report(?: directly)? to ({_NAME}{_NOW}){_END}", r"My manager is\1 \2"),
        (rf"^({_NAME})( now)? has an? (budget|deadline|price) of ", r"The \1 \3 is\2 "),
        (r"^我(?:已经|刚)?(?:晋?升[为任成]|被提拔[为成])了?", "我现在是"),
        (
            rf"^({_ZH}{{2,16}}?)(?:现在|以后|目前)?改?(?:(?<=现在)|(?<=以后)|(?<=改))由({_ZH}{{2,4}})负责了?{_ZH_END}",
            r"\1的负责人换成\2",
        ),
        (rf"^({_ZH}{{2,16}}?)由({_ZH}{{2,4}})负责{_ZH_END}", r"\1的负责人是\2"),
        (rf"^(?:现在我|我现在)(?:归|向)({_ZH}{{2,4}})(?:管|汇报)了?{_ZH_END}", r"我的领导换成\1"),
        (rf"^我(?:归|向)({_ZH}{{2,4}})(?:管|汇报){_ZH_END}", r"我的领导是\1"),
        (rf"^I(?:['’]m| am) an? (?:[a-z]+ )?(smok|runn|drink|swimm|gam|vap|climb|danc)er{_END}", r"I do \1ing"),
        (r"^我的?(?:直属|直接|顶头)?(?:领导|上司|上级)(?=是|换|改|现在是)", "我的领导"),
        (r"^(?:我的?)?新的?(?:手机号码?|号码)是(?= ?1\d{10})", "我的手机号换成"),
        (rf"^({_ZH}{{2,16}}?)(?:已经?)?(?:迁移|切换?)到 ?([A-Za-z][\w.]*?) ?上?了?{_ZH_END}", r"\1现在用\2"),
    )
)
# The words that a form above brings in, and those that a stored memory may have in their place.
_STANDS_FOR = {"manager": ("report",), "领导": ("汇报", "归", "上司", "上级"), "手机号": ("号码",)}


def other_words(folded: str) -> list[str]:
    return [word for form, words in _STANDS_FOR.items() if form in folded for word in words]


def paraphrased(statement: str) -> str:
    for pattern, form in (*_FORMS, *endings.FORMS):
        statement = pattern.sub(form, statement, count=1)
    return statement
