"""Markdown and plain text, split by heading into pieces that can be recalled on their own."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

SECTION_CHARACTERS = 2_000
_HASHES = re.compile(r" {0,3}(#{1,6})(?:[ \t\u3000\xa0]+|(?=[\u4e00-\u9fff]))(\S.*)")
_UNDERLINE = re.compile(r" {0,3}(={3,}|-{3,})")
_CHAPTER = re.compile(r"(?:第[一二三四五六七八九十百\d]+[章节]|[一二三四五六七八九十]+、)[^。；]{1,40}")
_FENCE = re.compile(r"\s*(`{3,}|~{3,})")
_BREAKS = (re.compile(r"\n\n"), re.compile(r"\n"), re.compile(r"[。！？]|[.!?]\s"), re.compile(r"[\s，；]"))
HEADING_CHARACTERS = 200


@dataclass(frozen=True)
class Section:
    headings: tuple[str, ...]
    body: str
    page: int | None = None

    @property
    def content(self) -> str:
        """With its headings, since a paragraph often does not name its own subject."""
        return f"{' > '.join(self.headings)}\n\n{self.body}" if self.headings else self.body


@dataclass(frozen=True)
class Heading:
    level: int
    title: str


def sections(lines: Iterable[str]) -> Iterator[Section]:
    return gather(_parse(lines))


def gather(lines: Iterable[str | Heading]) -> Iterator[Section]:
    trail: list[Heading] = []
    body, was_cut = "", False
    for line in chain(lines, [Heading(0, "")]):
        headings = tuple(heading.title for heading in trail)
        if isinstance(line, Heading):
            if body.strip():
                yield Section(headings, body.strip())
            elif trail and trail[-1].level >= line.level and not was_cut:
                yield Section(headings[:-1], headings[-1])  # A heading with nothing under it is itself the text.
            trail, body, was_cut = [*(heading for heading in trail if heading.level < line.level), line], "", False
        elif line or (body and not body.endswith("\n\n")):
            *full, body = _cut(body + line + "\n")
            yield from (Section(headings, piece.strip()) for piece in full if piece.strip())
            was_cut |= bool(full)


def _cut(text: str) -> Iterator[str]:
    """Pieces that fit, ending at a paragraph, else a line, a sentence or a word; then the remainder."""
    start = 0
    while len(text) - start > SECTION_CHARACTERS:
        limit = start + SECTION_CHARACTERS
        ends = (
            [found.end() for found in mark.finditer(text, start + SECTION_CHARACTERS // 4, limit)] for mark in _BREAKS
        )
        end = next(filter(None, ends), [limit])[-1]
        yield text[start:end]
        start = end
    yield text[start:]


def _parse(lines: Iterable[str]) -> Iterator[str | Heading]:
    """The lines, with headings picked out. Inside a code fence nothing is a heading."""
    rest = _after_front_matter(line.rstrip().rstrip("\x1a") for line in lines)
    fence, previous = "", ""
    line = next(rest, None)
    while line is not None:
        following = next(rest, None)
        mark = _FENCE.match(line)
        heading = None
        if fence:
            fence = "" if mark and mark[1].startswith(fence) else fence
        elif mark and "`" not in line[mark.end() :]:
            fence = mark[1]
        elif line and not previous and following and _UNDERLINE.fullmatch(following) and _is_short(line):
            heading = Heading(1 if "=" in following else 2, line.strip())
            following = next(rest, None)
        else:
            heading = _heading(line, stands_alone=not previous)
        yield heading or ("" if not fence and _UNDERLINE.fullmatch(line) else line)
        previous, line = "" if heading else line, following


def _heading(line: str, stands_alone: bool) -> Heading | None:
    if not _is_short(line):
        return None
    if found := _HASHES.fullmatch(line):
        return Heading(len(found[1]), re.sub(r"\s+#+$", "", found[2]))
    return Heading(7, line.strip()) if stands_alone and _CHAPTER.fullmatch(line.strip()) else None


def _is_short(line: str) -> bool:
    return len(line) <= HEADING_CHARACTERS


def _after_front_matter(lines: Iterator[str]) -> Iterator[str]:
    top = list(islice(lines, 100))
    if top[:1] == ["---"] and "---" in top[2:] and re.match(r"[\w-]+:", top[1]):
        top = top[top.index("---", 2) + 1 :]
    return chain(top, lines)
