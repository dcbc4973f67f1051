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
    line: int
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


def gather(lines: Iterable[tuple[int, str | Heading]]) -> Iterator[Section]:
    trail: list[Heading] = []
    body, first, opened = "", 1, 0
    for number, line in chain(lines, [(0, Heading(0, ""))]):
        headings = tuple(heading.title for heading in trail)
        if isinstance(line, Heading):
            if body.strip():
                yield Section(headings, body.strip(), first)
            elif trail and trail[-1].level >= line.level and first == opened:
                yield Section(headings[:-1], headings[-1], first)  # A heading with nothing under it is itself the text.
            first = opened = number
            trail, body = [*(heading for heading in trail if heading.level < line.level), line], ""
        elif line or (body and not body.endswith("\n\n")):
            first = first if body else number
            *full, body = _cut(body + line + "\n")
            yield from (Section(headings, piece.strip(), first) for piece in full if piece.strip())
            first = number if full else first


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


def _parse(lines: Iterable[str]) -> Iterator[tuple[int, str | Heading]]:
    """Numbered lines, with headings picked out. Inside a code fence nothing is a heading."""
    numbered = _after_front_matter(enumerate((line.rstrip().rstrip("\x1a") for line in lines), 1))
    fence, previous = "", ""
    current = next(numbered, None)
    while current:
        (number, line), following = current, next(numbered, None)
        mark = _FENCE.match(line)
        heading = None
        if fence:
            fence = "" if mark and mark[1].startswith(fence) else fence
        elif mark and "`" not in line[mark.end() :]:
            fence = mark[1]
        elif line and not previous and following and _UNDERLINE.fullmatch(following[1]) and _is_short(line):
            heading = Heading(1 if "=" in following[1] else 2, line.strip())
            following = next(numbered, None)
        else:
            heading = _heading(line, stands_alone=not previous)
        yield number, heading or ("" if not fence and _UNDERLINE.fullmatch(line) else line)
        current, previous = following, "" if heading else line


def _heading(line: str, stands_alone: bool) -> Heading | None:
    if not _is_short(line):
        return None
    if found := _HASHES.fullmatch(line):
        return Heading(len(found[1]), re.sub(r"\s+#+$", "", found[2]))
    return Heading(7, line.strip()) if stands_alone and _CHAPTER.fullmatch(line.strip()) else None


def _is_short(line: str) -> bool:
    return len(line) <= HEADING_CHARACTERS


def _after_front_matter(lines: Iterator[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    top = list(islice(lines, 100))
    texts = [line for _, line in top]
    if texts[:1] == ["---"] and "---" in texts[2:] and re.match(r"[\w-]+:", texts[1]):
        top = top[texts.index("---", 2) + 1 :]
    return chain(top, lines)
