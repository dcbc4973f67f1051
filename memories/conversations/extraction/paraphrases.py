"""Puts other ways of saying a thing into the one form that comparison reads: "I report to Ada" is "My manager is Ada".

Each form is a natural sentence, because a correction may take over its words.
"""

import re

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
        (
            rf"^(.{{2,40}}?) (?:(?:is|are)(?:n['’]t| not)(?: really)? my thing|bores? me)({_NOW}){_END}",
            r"I don't like \1\2",
        ),
        (rf"^I( now)? report(?: directly)? to ({_NAME}{_NOW}){_END}", r"My manager is\1 \2"),
        (rf"^({_NAME})( now)? has an? (budget|deadline|price) of ", r"The \1 \3 is\2 "),
        (rf"^我?对({_ZH}{{1,12}}?)(?:已经|再也)?(?:没有?|失去了?|提不起|不感)兴趣", r"我不喜欢\1"),
        (
            rf"^({_ZH}{{2,16}}?)(?:现在|以后|目前)?改?(?:(?<=现在)|(?<=以后)|(?<=改))由({_ZH}{{2,4}})负责了?{_ZH_END}",
            r"\1的负责人换成\2",
        ),
        (rf"^({_ZH}{{2,16}}?)由({_ZH}{{2,4}})负责{_ZH_END}", r"\1的负责人是\2"),
        (rf"^(?:现在我|我现在)(?:归|向)({_ZH}{{2,4}})(?:管|汇报)了?{_ZH_END}", r"我的领导换成\1"),
        (r"^我的?(?:直属|直接|顶头)?(?:领导|上司|上级)(?=是|换|改|现在是)", "我的领导"),
        (r"^(?:我的?)?新的?(?:手机号码?|号码)是(?= ?1\d{10})", "我的手机号换成"),
        (rf"^({_ZH}{{2,16}}?)(?:已经?)?(?:迁移|切换?)到 ?([A-Za-z][\w.]*?) ?上?了?{_ZH_END}", r"\1现在用\2"),
        (rf"^我们?[和跟]({_ZH}{{2,4}}?)(?:已经)?分手了", r"我不再有\1"),
    )
)
# The words that a form above brings in, and those that a stored memory may have in their place.
_STANDS_FOR = {"manager": ("report",), "领导": ("汇报", "归", "上司", "上级"), "手机号": ("号码",)}


def other_words(folded: str) -> list[str]:
    return [word for form, words in _STANDS_FOR.items() if form in folded for word in words]


def paraphrased(statement: str) -> str:
    for pattern, form in _FORMS:
        statement = pattern.sub(form, statement, count=1)
    return statement
