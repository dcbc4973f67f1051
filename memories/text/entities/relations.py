"""Typed relations, read from the few words that stand between and around two names in one sentence."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from .values import SELF, Kind, Name, Relation
from .vocabulary import ROLES, either

ALIAS = "also_called"
MAX_GAP = 80

_PERSON, _ORGANISATION, _ANY = Kind.PERSON, Kind.ORGANISATION, Kind.THING
KINDS_BY_PREDICATE: dict[str, tuple[Kind, Kind]] = dict.fromkeys(ROLES.values(), (_PERSON, _PERSON)) | {
    "works_at": (_PERSON, _ORGANISATION),
    "studied_at": (_PERSON, _ORGANISATION),
    "founded": (_PERSON, _ORGANISATION),
    "works_on": (_PERSON, Kind.PROJECT),
    "leads": (_PERSON, Kind.PROJECT),
    "lives_in": (_PERSON, Kind.PLACE),
    "located_in": (_ANY, Kind.PLACE),
    "manages": (_PERSON, _ANY),
    "knows": (_PERSON, _PERSON),
    "pet_of": (_ANY, _PERSON),
    **dict.fromkeys(("depends_on", "part_of", "owns", "uses", "customer_of", "supplies"), (_ANY, _ANY)),
}

_ROLE = f"(?P<role>{either(ROLES)})"


@dataclass(frozen=True)
class _Rule:
    """`between` is all that stands between subject and object; `after` must follow the object."""

    predicate: str
    between: str
    after: str = ""
    reverse: bool = False
    ended: bool = False


_RULES = (
    _Rule(ALIAS, r"(?:is )?(?:known as|called|nicknamed)|aka|goes by|is short for|stands for"),
    _Rule(ALIAS, "又叫|叫|又名|简称|就是|的?(?:昵称|外号|小名|英文名)[是叫]?"),
    _Rule("works_at", r"(?:(?:is|am) )?work(?:s|ing)? (?:as an? [\w ]{2,30} )?(?:at|for)|joined|is employed by"),
    _Rule("works_at", r"(?:is|am) an? [\w ]{2,30} at|就职于|任职于|入职|加入"),
    _Rule("works_at", "在", after="工作|上班|任职|担任|[做当]"),
    _Rule("works_at", r"left|quit|resigned from|worked (?:at|for)|离开", ended=True),
    _Rule("works_at", "从", after="离职|辞职", ended=True),
    _Rule("works_on", r"(?:(?:is|am) )?work(?:s|ing)? on|contributes? to|参与|在?开发|在做"),
    _Rule("works_with", r"(?:(?:is|am) )?work(?:s|ing)? with|collaborates? with"),
    _Rule("works_with", "[和跟与]", after="合作|共事|一起工作"),
    _Rule("leads", r"runs?|leads?|heads?|maintains?|oversees?|took over|(?:is|am) (?:running|leading)"),
    _Rule("leads", r"(?:is|am) (?:in charge of|responsible for)|负责|主导|带领|领导|维护|接手"),
    _Rule("leads", r"(?:is )?(?:run|led|headed|maintained|overseen|managed) by", reverse=True),
    _Rule("leads", "是?由", after="负责|主导|带领|领导|维护|管理|接手", reverse=True),
    _Rule("manages", r"manages?|supervises?|管理"),
    _Rule("manages", r"reports? to|汇报给", reverse=True),
    _Rule("manages", "向", after="汇报", reverse=True),
    _Rule("depends_on", r"depends? on|rel(?:y|ies) on|requires?|is (?:blocked by|built on|waiting on)|依赖于?"),
    _Rule("part_of", r"(?:is|am) (?:a )?(?:part|member) of|belongs? to|隶?属于"),
    _Rule("owns", r"owns?|acquired|拥有|收购"),
    _Rule("owns", r"(?:is )?owned by", reverse=True),
    _Rule("uses", r"uses?|(?:is|am) using|runs on|使用|用"),
    _Rule("founded", r"(?:co-)?founded|创办|创立"),
    _Rule("founded", r"(?:was )?founded by", reverse=True),
    _Rule("lives_in", r"lives? in|(?:is|am) living in|(?:moved|relocated) to|住在|搬到|搬去"),
    _Rule("lives_in", r"lived in|moved (?:away )?from", ended=True),
    _Rule("located_in", r"is (?:based|located|headquartered) in|位于|总部在"),
    _Rule("studied_at", r"stud(?:y|ies|ied) at|graduated from|毕业于|就读于?"),
    _Rule("studied_at", "在", after="读书|上学|就读"),
    _Rule("partner_of", r"(?:is|am) (?:married|engaged) to|married|嫁给|娶"),
    _Rule("knows", r"knows?|met|认识"),
)
_COMPILED = tuple((rule, re.compile(rule.between), re.compile(rule.after)) for rule in _RULES)

_SENTENCE_END = re.compile(r"[.!?;](?:\s|$)|[\n。！？；]")
_ABBREVIATIONS = (" inc", " ltd", " corp", " co")
_SPEAKER = re.compile(r"^(?:.*(?:\b(?:i|we|user)\b|我们?|用户))?", re.DOTALL)
_ENDED = re.compile(r"\b(?:no longer|used to|formerly|previously)\b|不再|曾经|以前|之前")
_DOUBTED = re.compile(r"\b(?:not|never|if|whether|might|maybe)\b|n['’]t\b|[不没]|如果|可能")
_FILLER = re.compile(
    r"\b(?:the|also|now|still|currently|recently|just|mainly|heavily|has|have)\b|[,()，（）]|现在|目前|已经|一直|主要|[也还了]"
)
_SAME_SUBJECT = re.compile(r"^(?:and|but|并且?|而且|同时)\s*(?:(?:he|she)\b|[他她])?|^(?:he|she)\b|^[他她]")
_NEXT_CLAUSE = re.compile(r"，| and | but ")
_RELATIVE = re.compile(r"^(?:which|who|that|it)\b|^(?:它|该项目|这个项目)")
_LIST = re.compile(r"\s*(?:,|,? and|[、和与及])\s*(?:the )?")
_DESCRIBED = r"(?:(?:best|old|new|older|younger|little|big|project|tech|team) )?"
_MY_ROLE_BEFORE = re.compile(
    rf"(?:\b(?:my|our|user['’]s|(?:have|has) an?) {_DESCRIBED}|(?:我们?|用户)[的家]{{0,2}}|^){_ROLE}"
    r"(?:['’]s name)?(?:,| is)?(?: called| named)?(?:的名字)?(?:是|名?叫)?\s*$"
)
_MY_ROLE_AFTER = re.compile(rf"(?:(?:,| is) (?:my|our) {_DESCRIBED}|是我们?的?){_ROLE}(?![a-z'’的])")
_THEIR_ROLE_BETWEEN = re.compile(rf"(?:['’]s {_DESCRIBED}|的)?{_ROLE}(?: is)?(?: called| named)?[是叫为]?")
_THEIR_ROLE_AFTER = re.compile(rf"(?:['’]s {_DESCRIBED}|的){_ROLE}(?![a-z])")
_ROLE_OF = re.compile(rf"(?:is |am )?(?:an? )?{_DESCRIBED}{_ROLE} (?:of|for|on|at)")


def find_relations(text: str, mentions: list[Name]) -> list[Relation]:
    return list(dict.fromkeys(link for link in _walk(text, mentions) if link.subject != link.object))


def _walk(text: str, mentions: list[Name]) -> Iterator[Relation]:
    topic, last = SELF, None
    for index, name in enumerate(mentions):
        previous = mentions[index - 1] if index else None
        *earlier, gap = _SENTENCE_END.split(_gap(text, previous, name))
        after = text[name.end : name.end + MAX_GAP].lower()
        if len(gap) > MAX_GAP or _is_question(after):
            topic, last = name.text, None
            continue
        yield from _speakers_roles(name, gap, after)
        if previous is None or earlier:
            last = _opening(topic, name, gap, after)
            topic = last.subject if last else name.text
        elif last and _LIST.fullmatch(gap) and _ends_item(after) and last.object == previous.text:
            last = Relation(last.subject, last.predicate, name.text, last.ended)
        else:
            last = _following(topic, previous, name, gap, after)
            if last is None and _LIST.fullmatch(gap.replace("，", ",")):
                topic = name.text
        if last:
            yield last


def _gap(text: str, previous: Name | None, name: Name) -> str:
    """The words before a name, less the full stops that end no sentence."""
    gap = text[previous.end if previous else 0 : name.start]
    if previous and previous.text.lower().endswith(_ABBREVIATIONS) and gap[2:3].islower():
        gap = gap.removeprefix(".")
    return gap.lower().replace("a.k.a.", "aka")


def _is_question(after: str) -> bool:
    end = _SENTENCE_END.search(after)
    return end is not None and end[0][0] in "?？"


def _ends_item(after: str) -> bool:
    return not after or bool(_SENTENCE_END.match(after) or _LIST.match(after))


def _speakers_roles(name: Name, gap: str, after: str) -> Iterator[Relation]:
    if gap.strip() and not gap.startswith(("'", "’")):
        before = _MY_ROLE_BEFORE.search(gap)
        if before and name.kind != Kind.PROJECT:
            yield Relation(name.text, ROLES[before["role"]], SELF)
    if following := _MY_ROLE_AFTER.match(after):
        yield Relation(name.text, ROLES[following["role"]], SELF)


def _opening(topic: str, name: Name, gap: str, after: str) -> Relation | None:
    """The first name of a sentence is related to the speaker, or after "she" to the last sentence's subject."""
    gap = gap.strip()
    if pronoun := _SAME_SUBJECT.match(gap) or _RELATIVE.match(gap):
        return _stated(topic, gap[pronoun.end() :], name.text, after) if topic != SELF else None
    link = _stated(SELF, _SPEAKER.sub("", gap.replace("'m ", " am ").replace("'ve ", " "), 1), name.text, after)
    return None if link is None or link.predicate == ALIAS else link


def _following(topic: str, previous: Name, name: Name, gap: str, after: str) -> Relation | None:
    if gap.strip() in ("(", "（") and after.startswith((")", "）")) and _abbreviates(name.text, previous.text):
        return Relation(previous.text, ALIAS, name.text)
    *earlier, words = _NEXT_CLAUSE.split(gap)
    words = words.strip(" ,")
    if _RELATIVE.match(words):
        return _stated(previous.text, _RELATIVE.sub("", words), name.text, after)
    if earlier or _SAME_SUBJECT.match(words):
        return _stated(topic, _SAME_SUBJECT.sub("", words), name.text, after)
    return _stated(previous.text, words, name.text, after)


def _abbreviates(short: str, long: str) -> bool:
    return short == "".join(word[0] for word in long.split() if word[0].isupper())


def _stated(subject: str, gap: str, target: str, after: str) -> Relation | None:
    ended = bool(_ENDED.search(gap))
    words = " ".join(_FILLER.sub(" ", _ENDED.sub(" ", gap)).split())
    if not words.isascii():
        words = re.sub(r"(?<![a-z]) | (?![a-z])", "", words)
    if not words or _DOUBTED.search(words):
        return None
    for rule, between, follows in _COMPILED:
        if between.fullmatch(words) and follows.match(after.lstrip()):
            first, second = (target, subject) if rule.reverse else (subject, target)
            return Relation(first, rule.predicate, second, ended or rule.ended)
    if role := _THEIR_ROLE_BETWEEN.fullmatch(words):
        return Relation(target, ROLES[role["role"]], subject, ended)
    if role := _ROLE_OF.fullmatch(words) or (_THEIR_ROLE_AFTER.match(after) if words in ("is", "是") else None):
        return Relation(subject, ROLES[role["role"]], target, ended)
    return None
