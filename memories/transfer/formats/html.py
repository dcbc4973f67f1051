"""A web page as the headings and lines that its reader sees."""

import re
from collections.abc import Iterator
from typing import Any

from lxml import etree

from memories.transfer.formats.documents import HEADING_CHARACTERS, Heading
from memories.transfer.records import UnreadableFile

_LEVELS = {f"h{level}": level for level in range(7)}  # a DOCX's title comes as h0
_UNSEEN = {"title", "script", "style", "template", "noscript", "nav", "svg", "iframe", "select", "button", "xml"}
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
_PARAGRAPHS = {"p", "pre", "blockquote", "table", "ul", "ol", "dl", "figure", "hr", "address", *_LEVELS}
_LINES = {"br", "div", "li", "tr", "dt", "dd", "caption", "figcaption", "summary", "details", "form", "fieldset"}
_LINES |= {"section", "article", "main", "aside", "header", "footer", "center", "body"}
_SPACE = re.compile(r"\s+")


def html_lines(html: str) -> Iterator[str | Heading]:
    """An empty line ends a paragraph."""
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(html.encode(errors="replace"), parser)
    if parser.error_log.filter_from_fatals():
        raise UnreadableFile("The HTML is nested too deeply, or is damaged.")
    if root is None:
        return
    for element in [element for element in root.iterdescendants() if _is_unseen(element)]:
        element.clear(keep_tail=True)
    walk, line, marker = etree.iterwalk(root, events=("start", "end")), list[str](), ""
    for event, element in walk:
        tag, opens = element.tag, event == "start"
        if tag in _PARAGRAPHS or tag in _LINES:
            if text := _SPACE.sub(" ", "".join(line)).strip():
                yield marker + text
                marker = ""
            line = []
            if tag in _PARAGRAPHS:
                yield ""
        if not opens:
            line.append(element.tail or "")
            marker = "" if tag == "li" else marker
        elif whole := _read_whole(element):
            yield from whole
            walk.skip_subtree()
        else:
            marker = "- " if tag == "li" else marker
            line.append(element.text or "")


def _is_unseen(element: Any) -> bool:
    return element.tag in _UNSEEN or "hidden" in element.attrib or bool(_HIDDEN.search(element.get("style", "")))


def _read_whole(element: Any) -> list[str | Heading]:
    """A heading, a block of code, or a table's row on one line. A row that lays out the page is not one of these."""
    if element.tag in _LEVELS:
        title = _flat(element).rstrip(" ¶")
        return [Heading(_LEVELS[element.tag], title)] if 0 < len(title) <= HEADING_CHARACTERS else []
    if element.tag == "pre":
        return [*"".join(element.itertext()).splitlines()]
    if element.tag == "tr" and next(element.iterdescendants("table", *_LEVELS), None) is None:
        return [" | ".join(map(_flat, element))]
    return []


def _flat(element: Any) -> str:
    for inner in element.iterdescendants(*_PARAGRAPHS, *_LINES):
        inner.text, inner.tail = f" {inner.text or ''}", f" {inner.tail or ''}"
    return _SPACE.sub(" ", "".join(element.itertext())).strip()
