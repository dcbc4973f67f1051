"""Reads a PDF, DOCX, HTML, Markdown or text file whole, since a new version replaces the old one in one step."""

import email
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from memories.transfer import limits
from memories.transfer.files.converted import docx_html, pdf_pages
from memories.transfer.files.encodings import check_encoding, detect_encoding
from memories.transfer.files.parts import Part
from memories.transfer.files.text import Text
from memories.transfer.formats.documents import Section, gather, sections
from memories.transfer.formats.html import html_lines
from memories.transfer.formats.values import storable
from memories.transfer.records import DocumentRecord, MemoryRecord, TooBig, UnreadableFile

SCAN = "The PDF has no text: its pages are pictures, as in a scan. Run text recognition (OCR) on it, and send it again."
# Some editors put a document's pictures into its Markdown.
_EMBEDDED = re.compile(r"(?:^\[[^\]]{1,100}\]: )?<?data:[\w.+-]{1,50}/[\w.+-]{1,100};base64,[A-Za-z0-9+/=]{64,}>?")


def read_pdf(part: Part) -> DocumentRecord:
    pages = pdf_pages(part)
    blank = sum(not any(map(str.isalpha, page)) for page in pages)
    if blank == len(pages) and not any(len(page.split()) > 3 for page in pages):  # a scan may have page numbers
        raise UnreadableFile(SCAN)
    found = (
        replace(section, page=number)
        for number, page in enumerate(pages, 1)
        for section in gather(map(str.rstrip, page.split("\n")))
    )
    without_text = sum(not page.strip() for page in pages)
    return replace(_document(part, "pdf", found), pages=len(pages), pages_without_text=without_text)


def read_docx(part: Part) -> DocumentRecord:
    return _document(part, "docx", gather(html_lines(docx_html(part))))


def read_html(part: Part, text: Text) -> DocumentRecord:
    _check_markup(part)
    return _document(part, "html", gather(html_lines(storable(text.head(part.size)))))


def is_web_archive(head: str) -> bool:
    """MHTML: a page that a browser saved as a single file, or a wiki's export that is named `.doc`."""
    headers = email.message_from_string(head.partition("\n\n")[0])
    return "MIME-Version" in headers and headers.get_content_type() == "multipart/related"


def read_web_archive(part: Part) -> DocumentRecord:
    """Its first page. The rest are that page's frames, styles and pictures."""
    _check_markup(part)
    try:
        members = email.message_from_bytes(part.open().read()).walk()
        page = next((member for member in members if member.get_content_type() == "text/html"), None)
    except RecursionError:
        page = None
    if page is None or not isinstance(html := page.get_payload(decode=True), bytes):
        raise UnreadableFile("The web archive holds no page. Save it again, as HTML or PDF.")
    try:
        encoding = check_encoding(page.get_content_charset(""))
    except UnreadableFile:  # browsers name none, and Word has names of its own
        encoding = detect_encoding(io.BytesIO(html))
    return read_html(replace(part, size=len(html)), Text(io.BytesIO(html), encoding))


def _check_markup(part: Part) -> None:
    if part.size > limits.MARKUP_BYTES:
        raise TooBig(f"The document is larger than the limit of {limits.MARKUP_BYTES // limits.MIB} MiB.")


def read_markdown(part: Part, text: Text) -> DocumentRecord:
    lines = (_EMBEDDED.sub("", line) for line in text.lines())
    return _document(part, "markdown" if part.suffix in (".md", ".markdown") else "text", sections(lines))


def _document(part: Part, kind: str, found: Iterable[Section]) -> DocumentRecord:
    passages = tuple(_passages(found))
    if not passages:
        raise UnreadableFile("The document has no text. Pictures of text need text recognition (OCR) first.")
    return DocumentRecord(storable(part.name), kind, passages)


def _passages(found: Iterable[Section]) -> Iterator[MemoryRecord]:
    characters = 0
    for count, section in enumerate(found, 1):
        characters += len(section.body)
        if characters > limits.DOCUMENT_CHARACTERS or count > limits.PASSAGES:
            raise TooBig(
                f"The document is longer than the limit of {limits.DOCUMENT_CHARACTERS:,} characters "
                f"or {limits.PASSAGES:,} passages. Split it."
            )
        place = {"page": section.page} if section.page else {"headings": list(map(storable, section.headings))}
        yield MemoryRecord(storable(section.content), metadata=place)
