"""Reads single cells and JSON values: text, ids, fractions, yes or no, lists and metadata."""

import math
import re
import unicodedata
from datetime import date, time, timedelta
from typing import Any

from memories.text.json_values import parse_json
from memories.transfer import limits
from memories.transfer.files.encodings import UNDECODABLE
from memories.transfer.records import BadRow

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
NOTHING = {"", "-", "—", "n/a", "#n/a", "na", "nan", "nat", "null", "none", "无"}
_YES = {"true", "yes", "y", "1", "x", "是", "真", "✓"}
_NO = {"false", "no", "n", "0", "否", "假"}
_LEVELS = {"high": 0.8, "medium": 0.5, "low": 0.2, "高": 0.8, "中": 0.5, "低": 0.2}
_ROLES = {
    "user": "user human customer client me 用户 客户 顾客 我 用戶",
    "assistant": "assistant gpt chatgpt claude bard bing ai bot model agent support function_call "
    "助手 助理 客服 机器人 智能体",
    "system": "system 系统 系統",
    "developer": "developer",
    "tool": "tool function observation function_response 工具",
}
_ROLE_OF = {name: role for role, names in _ROLES.items() for name in names.split()}


def storable(value: Any, depth: int = 0) -> Any:
    """The value as PostgreSQL can hold it: JSON's types, with no NUL and no half of a surrogate pair."""
    if depth > limits.NESTING:
        raise BadRow(f"The item is nested deeper than the limit of {limits.NESTING}.")
    if isinstance(value, str):
        if UNDECODABLE in value:
            raise BadRow("Some bytes are not valid in the file's encoding. Save it as UTF-8, or name the encoding.")
        return _UNSTORABLE.sub(lambda found: "" if found[0] == "\x00" else "\ufffd", value)
    if isinstance(value, dict):
        return {storable(key): storable(inner, depth + 1) for key, inner in value.items()}
    if isinstance(value, list):
        return [storable(inner, depth + 1) for inner in value]
    if isinstance(value, date | time | timedelta):
        return str(value)
    return None if isinstance(value, float) and not math.isfinite(value) else value


def text(value: Any, field: str) -> str | None:
    if isinstance(value, dict | list):
        raise BadRow(f"{field}: text was expected, not a list or an object.")
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return None if value is None else storable(str(value)).strip() or None


def identifier(value: Any, field: str) -> str | None:
    """Ids stay as typed. ="007" is how CSV files keep Excel from dropping the zeros."""
    found = text(value, field)
    rounded = isinstance(value, float) and abs(value) >= 1e15
    if rounded or (found and re.fullmatch(r"\d[.,]\d+E\+\d\d", found)):
        raise BadRow(f"{field}: a spreadsheet has rounded this id. Format the column as text and enter it again.")
    return re.sub(r'^="(.*)"$', r"\1", found) if found else None


def keyword(value: Any, field: str) -> str | None:
    """A typed label or number, whatever its case, width or full stop. None for "n/a" and its kin."""
    found = unicodedata.normalize("NFKC", text(value, field) or "").lower().lstrip("'").rstrip(".。")
    return None if found in NOTHING else found


def fraction(value: Any, field: str) -> float | None:
    if (found := keyword(value, field)) is None:
        return None
    found = found.replace(",", ".")
    try:
        number = _LEVELS.get(found) or float(found.removesuffix("%")) / (100 if found.endswith("%") else 1)
    except ValueError:
        number = math.nan
    if not 0 <= number <= 1:
        raise BadRow(f"{field}: a number from 0 to 1, or a percentage, was expected.")
    return number


def flag(value: Any, field: str) -> bool | None:
    if (found := keyword(value, field)) is None:
        return None
    if found not in _YES | _NO:
        raise BadRow(f"{field}: true or false was expected.")
    return found in _YES


def names(value: Any, field: str) -> tuple[str, ...]:
    value = _embedded_json(value)
    listed = value if isinstance(value, list) else re.split(r"[,;|，；、\n]", text(value, field) or "")
    return tuple(name for entry in listed if (name := text(entry, field)))


def mapping(value: Any, field: str) -> dict[str, Any]:
    value = storable(_embedded_json(value))
    if isinstance(value, dict):
        return value
    return {} if value is None or not str(value).strip() else {field: value}


def role(value: Any) -> str | None:
    return _ROLE_OF.get(keyword(value[:50], "role") or "") if isinstance(value, str) else None


def _embedded_json(value: Any) -> Any:
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        return parse_json(value, default=value)
    return value
