"""Sees a change in the shape of two clauses, whatever their subject: "I bank with Monzo", "I bank with Starling now".

The later clause must say that it is a change. Tastes, skills and acquaintances pile up, so those are left alone.
"""

import re

from memories.conversations.extraction.claims import Clause, phrases
from memories.conversations.extraction.cues import is_chinese
from memories.text.dates import has_time_expression
from memories.text.patterns import cue

_NOW = cue("now(?:adays)?|these days|instead|from now on|现在|如今|改(?=[做用学坐去在吃喝])")
_INSTEAD = cue("instead|改(?=[做用学坐去在吃喝])")
_PILES_UP = cue("""
    interested|listen|allergic|worried|fluent|been|friends?|know|can|need|want|ships?|sells?|supports?|talk|speak|chat
    learn(?:ing)?|like|love|enjoy|good|afraid|scared|familiar|think|care|believe|subscribe|invest|volunteer|donate
    ha(?:ve|s)|got|works on|works? with|wait(?:ing)?|look(?:ing)?|meet(?:ing)?|play|deal|dream|write|read(?:ing)?
    喜欢|爱|会|能|有|想|要|对|给|认识|关注
""")
_TOKEN = re.compile(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+(?:['.:&-][^\W\u3400-\u9fff]+)*")
_LIGHT = cue("an?|the|actually|currently|only|mostly|usually|always|[了的都只]|平时|一般|通常")
_LINKS = {*["at", "in", "on", "with", "by", "from", "to", "for", "under", "through", "via", "about"], *"在用跟坐从"}
_LONGEST_FILLER = {False: 4, True: 8}
_POLES = (
    (("full time", "full-time", "全职"), ("part time", "part-time", "兼职")),
    (("alone", "on my own", "by myself", "一个人住", "独居"), ("live with", "living with", "一起住", "合租", "同居")),
    (("remotely", "from home", "在家办公", "远程办公"), ("the office", "on site", "on-site", "坐班", "公司办公")),
    (("day shift", "work days", "白班"), ("night shift", "work nights", "夜班")),
    (("开车上班",), ("走路上班", "步行上班", "打车上班")),
)
_UNIT = "(?P<unit>department|team|office|division|branch|squad|分公司|事业部|部门?|小?组|团队)"
_POSTING = cue("""
    (?:'m|am|is|works?|sits?)(?: now)? (?:in|on|at|with) the|(?:moved|transferred|switched)(?: over)? to the
    ^我(?:现在|目前|已经|被|刚){0,2}(?:在|是|[调转换][到去往]了?)
""")
_POST = re.compile(rf" ?(?P<value>[\w -]{{2,20}}?) ?{_UNIT}(?:的|上班|工作| now| these days)?了?\W*$")
_MOVED = (
    re.compile(r"^(?P<thing>(?:my|our|the) .{2,30}?) (?:has |have )?(?:changed|moved) to (?P<value>.+)"),
    re.compile(r"(?:switched|moved|changed|transferred) (?P<thing>(?:my|our|the) .{2,30}?) (?:over )?to (?P<value>.+)"),
    re.compile(r"^(?P<thing>.{3,14}?)(?:已经?|刚)?(?:[搬转换迁调]|转学)[到去成](?P<value>.+)"),
)
_PLACED = (
    re.compile(r"^(?P<thing>(?:my|our|the) .{2,30}?) (?:is|are)(?: [a-z]+ed)? (?:with|on|at|in) (?P<value>.+)"),
    re.compile(r"^(?P<thing>.{3,14}?)(?:[放存]?在|用的是|是(?=.*的\W*$))(?P<value>.+)"),
)


def contrasts(old: Clause, new: Clause) -> bool:
    if old.conditional != new.conditional or (new.narrative and not is_chinese(new.text)):
        return False
    if _is_posted_elsewhere(old, new) or _is_moved(old, new):
        return True
    return bool(_NOW.search(new.text)) and (_at_other_pole(old, new) or _one_gap(old, new))


def contrast_words(clause: Clause) -> list[str]:
    """Words that a clause in contrast with this one may have, though it shares no other."""
    words = [word for one, other in _POLES if _says(clause, one + other) for word in one + other]
    post = _post(clause)
    return [*words, post["unit"].rstrip("门")] if post else words


def _one_gap(old: Clause, new: Clause) -> bool:
    """The two are the same sentence but for one short stretch, which follows a verb's preposition."""
    before, after = _tokens(old), _tokens(new)
    lead = _shared(before, after)
    tail = _shared(before[lead:][::-1], after[lead:][::-1])
    held, given = before[lead : len(before) - tail], after[lead : len(after) - tail]
    frame, chinese = [word.lower() for word in after[:lead]], is_chinese(new.text)
    if not (held and given and lead >= 2) or max(len(held), len(given)) > _LONGEST_FILLER[chinese]:
        return False
    if set(held) & set(given) or _LINKS & {*held, *given} or not _alike(held, given):
        return False
    joint = "" if chinese else " "
    if _INSTEAD.search(new.text):
        return True
    if frame[-1] not in _LINKS or _PILES_UP.search(joint.join([*frame, *after[len(after) - tail :]]).lower()):
        return False
    if chinese:
        return tail >= 2 and held[0] not in "学练看做写" and given[0] not in "学练看做写"
    # "I'm in love" and "I go to church" name no attribute.
    goes_to = frame[-2:] in (["go", "to"], ["goes", "to"])
    return bool(phrases(joint.join(frame))) and (not goes_to or given[0].istitle())


def _alike(held: list[str], given: list[str]) -> bool:
    """Both are names or neither, and both are times or neither: "in Leeds" does not answer "in the evenings"."""
    named = {words[0][0].isupper() for words in (held, given)}
    timed = {has_time_expression(" ".join(words)) or words[-1].endswith(("ings", "noons")) for words in (held, given)}
    return len(named) == 1 and (len(timed) == 1 or named == {True})


def _tokens(clause: Clause) -> list[str]:
    """As written, since capitals tell names, but without the words of change."""
    written = clause.written[: len(clause.text)].replace("’", "'")
    for match in (*_NOW.finditer(clause.text), *_LIGHT.finditer(clause.text)):
        written = written[: match.start()] + " " * len(match[0]) + written[match.end() :]
    words = _TOKEN.findall(written)
    return [words[0].lower(), *words[1:]] if words else []


def _shared(one: list[str], other: list[str]) -> int:
    pairs = list(zip(one, other, strict=False))
    return next((count for count, (first, second) in enumerate(pairs) if first != second), len(pairs))


def _at_other_pole(old: Clause, new: Clause) -> bool:
    if not is_chinese(new.text) and _shared(_tokens(old), _tokens(new)) < 2:
        return False
    sides = ({(_says(clause, one), _says(clause, other)) for clause in (old, new)} for one, other in _POLES)
    return {(True, False), (False, True)} in sides


def _says(clause: Clause, words: tuple[str, ...]) -> bool:
    return any(word in clause.text for word in words)


def _post(clause: Clause) -> re.Match[str] | None:
    verb = _POSTING.search(clause.text)
    return _POST.match(clause.text, verb.end()) if verb else None


def _is_posted_elsewhere(old: Clause, new: Clause) -> bool:
    held, given = _post(old), _post(new)
    if not (held and given and new.changed):
        return False
    return held["unit"].rstrip("门") == given["unit"].rstrip("门") and held["value"] != given["value"]


def _is_moved(old: Clause, new: Clause) -> bool:
    """One thing has gone elsewhere: "my broadband is with BT", "I switched my broadband to Sky"."""
    held, given = (
        next(filter(None, (pattern.search(clause.text) for pattern in patterns)), None)
        for clause, patterns in ((old, _PLACED), (new, _MOVED))
    )
    if not (held and given) or old.values or new.values:
        return False
    was, now = ({word for phrase in phrases(match["value"]) for word in phrase} for match in (held, given))
    thing = phrases(held["thing"])
    return bool(thing) and thing == phrases(given["thing"]) and not (was <= now or now <= was)
