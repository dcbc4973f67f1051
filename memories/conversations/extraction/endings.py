"""The many ways to say that a taste, habit, possession or plan is over, each with the plain form that it means."""

import re

_I = r"^(?:I|[Ww]e)"
_DID = rf"{_I}(?:['’]ve| have)?(?: (?:just|now|finally|recently|completely|totally|already|really|since))*"
_AM = rf"{_I}(?:['’]m| am|['’]re| are)(?: (?:so|now|just|totally|completely|really|pretty|kind of|a bit))*"
# Not "I'm over it", "over at Dan's", "over 40" or "off to bed".
_THING = (
    r"(?!(?:it|this|that|you|him|her|them|here|there|at|in|on|to|for|by|and|with|now|today|tomorrow|tonight|next|until"
    r"|work|sick|duty|budget|the moon|the limit|\w+day|\w+ty)\b|\d)(?=\w)"
)
_SUBJECT = r"^(?!(?:It|This|That|You|I|We)\b)([\w'’ -]{2,40}?)"
_END = r"(?: now| these days| any ?more| after all)?(?=\W*$|[,;])"
_LEAVES = (
    r"(?:pulled|dropped|backed|opted) out of|stepped (?:down|back|away) from|(?:withdrew|withdrawn|retired) from"
    r"|(?:gave|given|threw|thrown) away|(?:threw|thrown) out|c[ao]me off|packed in|sw[o]r[en] off|called off"
    r"|abandoned|scrapped|shelved|rehomed|parted with|traded in|(?:closed|deleted|ended)(?= .{0,30}"
    r"(?:account|subscription|membership|contract))"
)
_OWN = r"(?:[Mm]y|[Oo]ur|[Tt]he) [\w'’ -]{0,40}?"
_CANCELLED = "(?:cancell?ed|called off|scrapped)"
_OCCASION = "(?:trip|holiday|vacation|wedding|party|move|deal|launch|offsite|visit|interview)"
_ANIMAL = "(?:dog|cat|puppy|kitten|hamster|rabbit|parrot|budgie|guinea pig|(?:gold)?fish|horse|tortoise|turtle)"

_ZH_THING = "((?!我|今[天晚]|这[次顿]|那就|[你他她])[^，,；;。我不]{2,10}?)"
_ZH_ALREADY = "(?:现在|已经?|早就|以后|也|都|给|被我){0,3}"
_ZH_END = "(?=[。！!]?$|[，,；;])"
_ZH_GONE = "(?:卖掉?|送人|退掉?|扔掉?|转让|注销|取消|泡汤|去不成|戒掉?|卸载)"

FORMS = tuple(
    (re.compile(pattern), form)
    for pattern, form in (
        (rf"{_AM} (?:over|fed up (?:with|of)|through with|burn[et]d? out on) {_THING}", "I no longer like "),
        (rf"{_AM} off {_THING}", "I have given up "),
        (
            rf"{_DID} (?:gr(?:own|ew) (?:out|tired) of|outgr(?:own|ew)|f(?:allen|ell) out of love with|had enough of"
            rf"|lost (?:my|the|our) (?:taste|appetite|enthusiasm) for|(?:soured|cooled) on) {_THING}",
            "I no longer like ",
        ),
        (
            rf"{_SUBJECT} (?:do(?:es)?(?:n['’]t| not)|no longer) (?:really )?"
            rf"(?:interests?|appeals? to|excites?|do(?:es)? it for|agrees? with) me{_END}",
            r"I no longer like \1",
        ),
        (rf"{_SUBJECT} (?:bores? me|(?:has|have) lost (?:its|their) (?:appeal|charm)){_END}", r"I no longer like \1"),
        (rf"{_SUBJECT} (?:(?:is|are)(?:n['’]t| not| no longer)(?: really)? my thing)", r"I don't like \1"),
        (rf"{_DID} (?:c[ao]me a?round (?:to|on)|warmed(?: up)? to) {_THING}", "I now like "),
        (rf"{_SUBJECT} (?:(?:is|are) (?:really )?growing|(?:has|have) grown|grew) on me", r"I now like \1"),
        (rf"{_DID} (?:{_LEAVES}) {_THING}", "I have given up "),
        (rf"{_DID} (?:gave|given|threw|thrown|called|let) ({_OWN}) (?:away|off|lapse){_END}", r"I have given up \1"),
        # It takes two words to say which one: "the meeting was cancelled" does not end a weekly meeting.
        (rf"^({_OWN}\w+ \w+) (?:(?:is|was|got|ha(?:s|ve) been) {_CANCELLED}|fell through)", r"We have given up \1"),
        (rf"^({_OWN}{_OCCASION}) (?:is off|isn['’]t happening){_END}", r"We have given up \1"),
        (rf"^(?:My|The) \w+ (?:has )?(?:took|taken) me off {_THING}", "I have given up "),
        (rf"{_DID} decided (?:not to|against) {_THING}", "I no longer plan to "),
        (rf"^(?:My|Our) ({_ANIMAL})(?: [A-Z]\w+)? (?:has )?(?:died|passed away)", r"I no longer have a \1"),
        (r"^([A-Z]\w+) and I (?:have )?(?:just )?(?:broken?|split) up", r"I'm no longer dating \1"),
        (rf"{_DID} (?:broken?|split) up with (?=[A-Z])", "I'm no longer dating "),
        (rf"^我?对{_ZH_THING}(?:已经|再也)?(?:(?:没有?|失去了?|提不起|不感)兴趣|无感|厌倦|腻)", r"我不喜欢\1"),
        (
            rf"^{_ZH_THING}(?:我们?)?{_ZH_ALREADY}不再?(喜欢|[看练吃喝玩用学去做开骑打养穿订上考追听抽])了{_ZH_END}",
            r"我不\2\1了",
        ),
        (rf"^(?:我们?{_ZH_ALREADY}把|我们?的)?{_ZH_THING}(?:我们?)?{_ZH_ALREADY}{_ZH_GONE}了{_ZH_END}", r"我放弃\1了"),
        (rf"^我们?[和跟]{_ZH_THING}(?:已经)?分手了", r"我不再有\1"),
    )
)


def tells_of_an_ending(statement: str) -> bool:
    return any(pattern.search(statement) for pattern, _ in FORMS)
