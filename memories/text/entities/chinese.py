"""Names in Chinese: cut the text at function words and verbs, then judge each piece by its shape and neighbours."""

import re
from collections.abc import Iterator

from . import vocabulary as known
from .keys import HAN
from .values import Kind, Name
from .vocabulary import either

_ROLES = frozenset(role for role in known.ROLES if not role.isascii())
_SURNAME = f"(?:{either(known.DOUBLE_SURNAMES)}|[{known.SURNAMES}])"
_ENDINGS = either(known.CHINESE_ORGANISATION_ENDINGS | known.CHINESE_PROJECT_ENDINGS)

_RUN = re.compile(f"[{HAN}]+")
_QUOTED = re.compile(r"《([^《》\n]{1,40})》|「([^「」\n]{2,12})」")
# 有限公司 and 成都 hold the breaks 有 and 都, so they are matched first and stepped over.
_BREAK = re.compile(f"(?P<whole>有限|{either(known.CHINESE_PLACES)})|{either(known.CHINESE_BREAKS | _ROLES)}")
_TITLED = re.compile(
    f"{_SURNAME}(?:{either(known.CHINESE_TITLES)})(?![共是结作资程算])|[小老][{known.SURNAMES}]|{_SURNAME}总(?=是)"
)
_FULL_NAME = re.compile(f"{_SURNAME}[{HAN}]{{1,2}}|[小阿][明红华丽芳强刚军伟杰敏静婷美雨雪]")
_ENDED = re.compile(f"(.{{2,12}}?)({_ENDINGS})(?:{_ENDINGS}|有限公司|股份有限公司)?")
_PLACE = re.compile(f"(?:{either(known.CHINESE_PLACES)})市?")

_NAMING = known.words("叫 名叫 叫做 又叫 也叫 又名 简称 昵称 外号 小名")
_BEFORE_PERSON = _ROLES | known.words("是 由 和 跟 与 向 给 找 问 请 让 告诉 认识")
_BEFORE_PLACE = known.words("住在 搬到 搬去 来自 位于")
_BEFORE_EMPLOYER = known.words("就职于 任职于 入职 加入")
_AFTER_EMPLOYER = known.words("工作 上班 任职")
_NOT_NAMED = known.words(
    "家里 公司 学校 医院 银行 这里 那里 外地 国外 老家 宿舍 酒店 郊区 市区 市中心 办公室 周末 晚上 团队"
)


def names(text: str) -> Iterator[Name]:
    for quoted in _QUOTED.finditer(text):
        yield Name(quoted[1] or quoted[2], Kind.THING, quoted.start(), quoted.end())
    for run in _RUN.finditer(text):
        yield from _titled(text, run)
        for before, start, end, after in _pieces(text, run):
            if name := _judge(text[start:end], start, before, after):
                yield name


def _titled(text: str, run: re.Match[str]) -> Iterator[Name]:
    for match in _TITLED.finditer(text, run.start(), run.end()):
        spills = text[match.start() + 1 : match.start() + 3] in known.LOOK_LIKE_NAMES
        if match[0] not in known.LOOK_LIKE_NAMES and not spills:
            yield Name(match[0], Kind.PERSON, match.start(), match.end())


def _pieces(text: str, run: re.Match[str]) -> Iterator[tuple[str, int, int, str]]:
    """Yield each stretch between breaks, with the break before it and the one after."""
    before, start = "", run.start()
    for found in _BREAK.finditer(text, run.start(), run.end()):
        if found["whole"]:
            continue
        if found.start() > start:
            yield before, start, found.start(), found[0]
        if found[0] not in ("了", "过") or found.start() > start:
            before = found[0]
        start = found.end()
    if start < run.end():
        yield before, start, run.end(), ""


def _judge(piece: str, start: int, before: str, after: str) -> Name | None:
    if ended := _ENDED.match(piece):
        if ended[1] in known.CHINESE_DESCRIPTIONS:
            return None
        kind = Kind.PROJECT if ended[2] in known.CHINESE_PROJECT_ENDINGS else Kind.ORGANISATION
        return Name(ended[0], kind, start, start + ended.end())
    if place := _PLACE.search(piece):
        return Name(place[0], Kind.PLACE, start + place.start(), start + place.end())
    whole = _kind_of_whole(piece, before, after)
    return Name(piece, whole, start, start + len(piece)) if whole else None


def _kind_of_whole(piece: str, before: str, after: str) -> Kind | None:
    if not 2 <= len(piece) <= 6 or piece in _NOT_NAMED:
        return None
    if before in _BEFORE_PLACE:
        return Kind.PLACE
    if before in _BEFORE_EMPLOYER or (before == "在" and after in _AFTER_EMPLOYER):
        return Kind.ORGANISATION
    is_shaped_like_name = _FULL_NAME.fullmatch(piece) and piece[:2] not in known.LOOK_LIKE_NAMES
    if is_shaped_like_name and (before in _BEFORE_PERSON | _NAMING or (not before and after in known.CHINESE_VERBS)):
        return Kind.PERSON
    if before in _NAMING and len(piece) <= 4 and not after:
        return Kind.THING
    return None
