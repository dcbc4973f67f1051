"""The markers that ChatGPT's page draws as citations, links and cards. Only the words that a reader saw are kept."""

import re

from memories.text.json_values import parse_json

# Private-use characters open a marker, part its fields and close it. Older answers cite as 【3†source】.
_MARKER = re.compile("( ?)(?:\ue200([^\ue200\ue201]*)\ue201|【[^【】†\n]{1,40}†[^【】\n]*】)")
# Where the page cited by an index, the text keeps ":contentReference[oaicite:0]{index=0}" or "【oaicite:0】".
_INDEXED = re.compile(
    r" ?(?:&#8203;|\u200b)?"
    r"(?::contentReference\[oaicite:\d+\]\{index=\d+\}|`{0,2}【oaicite:\d+】`{0,2})(?:&#8203;|\u200b)?"
)
# These enclose a cited passage, or are what is left of a marker in an answer that was cut short.
_STRAY = re.compile(" ?\ue200[^\ue200\ue201\n]*$|[\ue200-\ue206]")


def without_markers(text: str) -> str:
    return _STRAY.sub("", _MARKER.sub(_as_read, _INDEXED.sub("", text)))


def _as_read(marker: re.Match[str]) -> str:
    kind, *fields = (marker[2] or "").split("\ue202")
    if not fields or kind not in ("entity", "product_entity", "url", "video", "link_title"):
        return ""
    if kind.endswith("entity"):
        return marker[1] + _entity_name(fields[0])
    address = f" ({fields[1]})" if fields[1:] and fields[1].startswith("http") else ""
    return marker[1] + fields[0] + address


def _entity_name(field: str) -> str:
    """The field lists a category, the name and a description, or is the name alone."""
    listed = parse_json(field)
    return str(listed[:2][-1]) if isinstance(listed, list) and listed else field
