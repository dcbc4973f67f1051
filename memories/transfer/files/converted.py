"""The text of a PDF or a DOCX, which `convert.py` extracts within limits."""

import json
import re
import subprocess
import sys
import unicodedata
from pathlib import Path
from typing import Any

from memories.transfer import limits
from memories.transfer.files.parts import Part
from memories.transfer.records import TooBig, UnreadableFile

_PROGRAM = Path(__file__).with_name("convert.py")
# PDFium's marks for a hyphen at the end of a line, and the other characters that show nothing.
_UNSEEN = re.compile(r"[\x00-\x08\x0b-\x1f\xad\ufffe\uffff]")
# Fonts draw "fi" and many Chinese characters with glyphs that map back to look-alikes, which no query would match.
_LOOK_ALIKE = re.compile(r"[\u2e80-\u2fdf\uf900-\ufb06]")
# A short line, such as a heading, was ended by its writer.
_WRAPPED_CHINESE = re.compile(r"(?<=.{14}[\u3040-\u30ff\u4e00-\u9fff，、])\n(?=[\u3040-\u30ff\u4e00-\u9fff，、。])")


def pdf_pages(part: Part) -> list[str]:
    """A scanner's app stamps its name on each page. That is no text of the document's, so such pages come empty."""
    converted = _convert(part, "pdf")
    stamps = {"".join(filter(str.isalpha, page)) for page in converted["pages"]} - {""}
    if all(converted["pictures"]) and len(stamps) <= 1:
        return [""] * len(converted["pages"])
    pages = (_UNSEEN.sub("", page) for page in converted["pages"])
    pages = (_LOOK_ALIKE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), page) for page in pages)
    return [_WRAPPED_CHINESE.sub("", page) for page in pages]


def docx_html(part: Part) -> str:
    return _convert(part, "docx")["html"]


def _convert(part: Part, kind: str) -> dict[str, Any]:
    content = part.open().read(limits.DOCUMENT_BYTES + 1)
    if len(content) > limits.DOCUMENT_BYTES:
        raise TooBig(f"The document is larger than the limit of {limits.DOCUMENT_BYTES // limits.MIB} MiB.")
    command = [sys.executable, "-P", str(_PROGRAM), kind, str(limits.PAGES), str(limits.CONVERSION_BYTES)]
    try:
        done = subprocess.run(command, input=content, capture_output=True, timeout=limits.CONVERSION_SECONDS)
    except subprocess.TimeoutExpired:
        raise _refusal("effort") from None
    if done.returncode:
        raise UnreadableFile(f"The {kind.upper()} file is damaged or cut short. Download or save it again.")
    converted = json.loads(done.stdout)
    if "refused" in converted:
        raise _refusal(converted["refused"])
    return converted


def _refusal(cause: str) -> UnreadableFile:
    if cause == "password":
        return UnreadableFile("The PDF has a password. Save a copy with none.")
    if cause == "pages":
        return TooBig(f"The document is longer than the limit of {limits.PAGES:,} pages. Split it.")
    return TooBig(
        f"The document takes more than the limit of {limits.CONVERSION_SECONDS} seconds or "
        f"{limits.CONVERSION_BYTES // limits.GIB} GiB to read. Split it."
    )
