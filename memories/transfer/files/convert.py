"""A program that reads a PDF or a DOCX on its standard input, and prints its pages' text or its HTML as JSON.

It runs in a process of its own because PDFium is not safe on threads, and a small file can take any time or memory.
"""

import io
import json
import resource
import sys
from contextlib import closing
from typing import Any

_STYLES = "p[style-name='Title'] => h0:fresh"  # above the first level of headings
_SHORT_PAGE = 80


def pdf(content: bytes, most_pages: int) -> dict[str, Any]:
    import pypdfium2

    try:
        document = pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            return {"refused": "password"}
        raise
    if len(document) > most_pages:
        return {"refused": "pages"}
    pages, pictures = [], []
    for page in document:
        with closing(page):
            pages.append(page.get_textpage().get_text_range())
            pictures.append(len(pages[-1]) < _SHORT_PAGE and _is_a_picture(page))
    return {"pages": pages, "pictures": pictures}


def _is_a_picture(page: Any) -> bool:
    import pypdfium2

    boxes = (image.get_bounds() for image in page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(covered > page.get_width() * page.get_height() / 3)


def docx(content: bytes) -> dict[str, Any]:
    import mammoth

    options = {"style_map": _STYLES, "include_embedded_style_map": False, "convert_image": lambda image: []}
    return {"html": mammoth.convert_to_html(io.BytesIO(content), **options).value}


def main(kind: str, most_pages: str, most_memory: str) -> None:
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (int(most_memory), int(most_memory)))
    content = sys.stdin.buffer.read()
    try:
        converted = pdf(content, int(most_pages)) if kind == "pdf" else docx(content)
    except MemoryError:
        converted = {"refused": "effort"}
    json.dump(converted, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
