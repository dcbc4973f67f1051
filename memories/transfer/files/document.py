"""Reads a PDF, DOCX, HTML, Markdown or text file whole, since a new version replaces the old one in one step."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from memories.transfer import limits
from memories.transfer.files.converted import docx_html, pdf_pages
from memories.transfer.files.parts import Part
from memories.transfer.files.text import Text
from memories.transfer.formats import values
from memories.transfer.formats.documents import Section, gather, sections
from memories.transfer.formats.html import html_lines
from memories.transfer.records import BadRow, DocumentRecord, MemoryRecord, TooBig, UnreadableFile

SCAN = "The PDF has no text: its pages are pictures, as in a scan. Run text recognition (OCR) on it, and send it again."


def read_pdf(part: Part) -> DocumentRecord:
    pages = pdf_pages(part)
    blank = sum(not any(map(str.isalpha, page)) for page in pages)
    if blank == len(pages) and not any(len(page.split()) > 3 for page in pages):  # a scan may have page numbers
        raise UnreadableFile(SCAN)
    found = (
        replace(section, page=number)
        for number, page in enumerate(pages, 1)
        for section in gather(enumerate(map(str.rstrip, page.split("\n")), 1))
    )
    without_text = sum(not page.strip() for page in pages)
    return replace(_document(part, "pdf", found), pages=len(pages), pages_without_text=without_text)


def read_docx(part: Part) -> DocumentRecord:
    return _document(part, "docx", gather(html_lines(docx_html(part))))


def read_html(part: Part, text: Text) -> DocumentRecord:
    if part.size > limits.MARKUP_BYTES:
        raise TooBig(f"The document is larger than the limit of {limits.MARKUP_BYTES // limits.MIB} MiB.")
    return _document(part, "html", gather(html_lines(_storable(text.head(part.size)))))


def read_markdown(part: Part, text: Text) -> DocumentRecord:
    return _document(part, "markdown" if part.suffix in (".md", ".markdown") else "text", sections(text.lines()))


def _document(part: Part, kind: str, found: Iterable[Section]) -> DocumentRecord:
    passages = tuple(_passages(found))
    if not passages:
        raise UnreadableFile("The document has no text. Pictures of text need text recognition (OCR) first.")
    return DocumentRecord(_storable(part.name), kind, passages)


def _passages(found: Iterable[Section]) -> Iterator[MemoryRecord]:
    characters = 0
    for count, section in enumerate(found, 1):
        characters += len(section.body)
        if characters > limits.DOCUMENT_CHARACTERS or count > limits.PASSAGES:
            raise TooBig(
                f"The document is longer than the limit of {limits.DOCUMENT_CHARACTERS:,} characters "
                f"or {limits.PASSAGES:,} passages. Split it."
            )
        place = {"page": section.page} if section.page else {"headings": list(map(_storable, section.headings))}
        yield MemoryRecord(_storable(section.content), metadata=place)


def _storable(text: str) -> str:
    try:
        return values.storable(text)
    except BadRow as error:
        raise UnreadableFile(str(error)) from None
