"""Corrections of a figure: "100k, not 80k". The judges know that it changed, and these rules what to write."""

import re

from memories.text.entities import find_names
from memories.text.folding import fold
from memories.text.tokens import terms

_FIGURE = r"[$€£¥]?\d+(?:[.,:]\d+)*(?:[km%万亿千]|[ap]m|st|nd|rd|th)?(?![a-z\d])"
_FIGURES = re.compile(rf"(?<![a-z\d.,:-]){_FIGURE}|(?<=[^\d][,:]){_FIGURE}")
_DENIAL = re.compile(
    rf"(?:[,.。] ?(?:and |而)?| and |而)(?:not (?:the )?|不是)(?P<old>{_FIGURE})[元块号点]?(?=[.!。]?$|[,;])"
)
# What a bare correction may hold beside the figure and the words of what it corrects.
_ASIDES = frozenset(
    terms("""
        actually sorry correction now make that it is should be changed change mind my went up down total in
        其实 不对 更正 现在 改成 改为 改到 调整为 变成 涨到 降到 总共 应该是 我改主意了 说错了
    """)
)


def without_denial(text: str) -> str:
    """The statement without the figure that it denies, so that a memory does not repeat the old one."""
    denial = _DENIAL.search(fold(text))
    return text[: denial.start()] + text[denial.end() :] if denial else text


def corrected(old: str, said: str) -> str:
    """`old` with its figure changed, if that is all that `said` does. Otherwise nothing."""
    denial, new = _DENIAL.search(fold(said)), without_denial(said)
    held, given = list(_FIGURES.finditer(fold(old))), list(_FIGURES.finditer(fold(new)))
    if len(given) != 1 or any(name not in old for name in find_names(new) if not new.startswith(name)):
        return ""
    [figure] = given
    if denial:
        held = [one for one in held if one[0] == denial["old"]]
    elif set(terms(f"{new[: figure.start()]} {new[figure.end() :]}")) <= {*_ASIDES, *terms(old)} or _is_bare(new, old):
        held = [one for one in held if _unit(one[0]) == _unit(figure[0])]
    else:
        return ""
    if len(held) != 1 or held[0][0] == figure[0]:
        return ""
    return old[: held[0].start()] + new[figure.start() : figure.end()] + old[held[0].end() :]


def _is_bare(new: str, old: str) -> bool:
    """For Chinese, whose terms also join the end of one word to the start of the next."""
    known = {*"".join(_ASIDES), *old, *"了的是"}
    return not new.isascii() and all(one in known for one in _FIGURES.sub("", fold(new)) if one.isalpha())


def _unit(figure: str) -> str:
    return re.sub(r"[\d.,]", "", figure)
