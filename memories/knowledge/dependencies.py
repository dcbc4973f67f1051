"""Which of a skill's dependencies an agent's environment is known to lack."""

import operator
import re
from collections.abc import Collection, Iterator, Mapping

from pydantic import JsonValue

from memories.text.tokens import normalise

# An environment with one of these keys says what there is, so what it does not name is missing.
_INVENTORIES = re.compile(
    r"(?:\w+_)?(?:tools|packages|commands|dependencies|libraries|capabilities|software)|installed|工具"
)
_ABSENCES = re.compile(r"(?:missing|unavailable|disabled|forbidden|denied)(?:_\w+)?|不可用|缺少")
_ABSENT_VALUES = frozenset({"false", "no", "off", "missing", "unavailable", "disabled", "not installed"})
_REQUIREMENT = re.compile(
    r"(?P<name>.+?)(?:(?: ?(?P<test>>=|<=|==|!=|~=|>|<|=|@) ?| )v?(?P<version>\d+(?:\.\d+)*)\S*)?"
)
_VERSION = re.compile(r"v?(\d+(?:\.\d+)*)")
_TESTS = {">": operator.gt, "<": operator.lt, "<=": operator.le, "==": operator.eq, "!=": operator.ne}
MAX_NAME = 200

Version = tuple[int, ...]


def missing_dependencies(
    dependencies: JsonValue, environment: Mapping[str, JsonValue], skills: Collection[str] = ()
) -> list[str]:
    """Those that the environment marks absent, holds in the wrong version, or leaves out of a list of its tools.

    An environment that lists no tools says nothing, and nothing is known to be missing. The agent's other `skills`
    count as present.
    """
    present: dict[str, Version] = {_parse(name)[0]: () for name in skills}
    absent: set[str] = set()
    for name, version, is_there in _facts(dict(environment), True):
        if is_there:
            present[name] = version or present.get(name, ())
        else:
            absent.add(name)
    is_complete = _lists_tools(dict(environment))
    missing = []
    for wanted in dependency_names(dependencies):
        name, test, version = _parse(wanted)
        if name in absent or (is_complete and name not in present) or not _meets(present.get(name, ()), test, version):
            missing.append(wanted)
    return missing


def dependency_names(dependencies: JsonValue) -> list[str]:
    """Reads "git, jq", ["git"], [{"name": "git"}], {"tools": ["git"]} and {"python": ">=3.11"} alike."""
    if isinstance(dependencies, str):
        return [name.strip() for name in re.split(r"[,，、\n](?! ?[<>=!])", dependencies) if name.strip()]
    if isinstance(dependencies, list):
        return [name for item in dependencies for name in dependency_names(item)]
    if not isinstance(dependencies, dict) or dependencies.get("optional") is True:
        return []
    if isinstance(dependencies.get("name"), str):
        return [f"{dependencies['name']} {dependencies.get('version') or ''}".strip()]
    return [name for key, value in dependencies.items() for name in _named_by(key, value)]


def _named_by(key: str, value: JsonValue) -> list[str]:
    if isinstance(value, bool) or value in (None, "", "*"):
        return [] if value is False else [key]
    if isinstance(value, int | float) or (isinstance(value, str) and re.match(r"[<>=!~]|v?\d", value)):
        return [f"{key} {value}"]
    return dependency_names(value)


def _lists_tools(value: JsonValue) -> bool:
    if not isinstance(value, dict):
        return False
    return any(
        (_INVENTORIES.fullmatch(key.lower()) and not _ABSENCES.fullmatch(key.lower()) and item is not None)
        or _lists_tools(item)
        for key, item in value.items()
    )


def _facts(value: JsonValue, is_there: bool) -> Iterator[tuple[str, Version, bool]]:
    """Every name in the environment, as a key or a value, with its version and whether it is there."""
    if isinstance(value, str):
        for name, _, version in map(_parse, dependency_names(value)):
            yield name, version, is_there
    elif isinstance(value, list):
        for item in value:
            yield from _facts(item, is_there)
    elif isinstance(value, dict):
        if isinstance(title := value.get("name"), str):
            yield _parse(title)[0], _version(value), is_there and not _says_absent(value)
        for key, item in value.items():
            yield _parse(key)[0], _version(item), is_there and not _says_absent(item)
            if key != "name":
                yield from _facts(item, is_there and not _ABSENCES.fullmatch(key.lower()))


def _says_absent(value: JsonValue) -> bool:
    if isinstance(value, dict):
        return any(_says_absent(value[key]) for key in ("available", "enabled", "installed", "status") if key in value)
    return value is False or (isinstance(value, str) and value.lower() in _ABSENT_VALUES)


def _version(value: JsonValue) -> Version:
    found = _VERSION.match(str(value.get("version") if isinstance(value, dict) else value)[:MAX_NAME])
    return tuple(map(int, found[1].split("."))) if found else ()


def _parse(requirement: str) -> tuple[str, str, Version]:
    found = _REQUIREMENT.fullmatch(normalise(requirement[:MAX_NAME]))
    if found is None:
        return "", "", ()
    return re.sub(r"[-_ ]+", "-", found["name"]), found["test"] or "", _version(found["version"])


def _meets(have: Version, test: str, wanted: Version) -> bool:
    """Versions are compared as far as both go: 3.11.4 equals 3.11. An unknown version meets anything."""
    depth = min(len(have), len(wanted))
    return not depth or bool(_TESTS.get(test, operator.ge)(have[:depth], wanted[:depth]))
