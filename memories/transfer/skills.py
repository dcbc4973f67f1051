"""Reads skills from YAML, and from SKILL.md files: YAML front matter, then instructions in Markdown."""

import io
import re
from typing import Any

import yaml

from memories.knowledge.skill_draft import SkillDraft
from memories.transfer.files.encodings import detect_encoding
from memories.transfer.records import UnreadableFile
from tenants.errors import Invalid, TooLarge

MAX_BYTES = 1024 * 1024
MAX_SKILLS = 200
MAX_DEPTH = 20
MAX_VALUES = 50_000

_FIELDS = {
    **{name: name for name in SkillDraft.model_fields},
    "skill_name": "name",
    "triggers": "trigger",
    "when_to_use": "trigger",
    "requires": "dependencies",
    "名称": "name",
    "描述": "description",
    "触发条件": "trigger",
    "步骤": "steps",
    "依赖": "dependencies",
}
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(?P<front>.*?)^(?:---|\.\.\.)[ \t]*$(?P<body>.*)", re.DOTALL | re.MULTILINE)
_NUMBERED = re.compile(r"\d{1,3}(?:[.)]\s+|、)(\S.*)")
# Text copied from a page or a chat has no-break spaces where YAML needs plain ones, or a code fence around it.
_LAYOUT = re.compile(r"^[ \xa0-]*(?:[\w-]+:[ \xa0]*)?", re.MULTILINE)
_FENCED = re.compile(r"```\w* *\n(.*\n)```", re.DOTALL)
_LINE_END = re.compile(r"\r+\n|\r")
_PROSE_FIELD = re.compile(r"^((?i:description|when_to_use|trigger)):[ \t\xa0]+(?![\"'|>\[{])(.*: .*)$", re.MULTILINE)


class _Loader(yaml.BaseLoader):
    """Every value stays text, so that the step "no" is not False and the version 3.10 is not 3.1."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value in seen:
                raise yaml.MarkedYAMLError(problem="this key is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        mapping = super().construct_mapping(node, deep)
        inherited = mapping.pop("<<", [])
        for base in inherited if isinstance(inherited, list) else [inherited]:
            mapping = base | mapping if isinstance(base, dict) else mapping
        return mapping

    def construct_scalar(self, node: Any) -> Any:
        is_null = not node.style and node.value in ("", "~", "null")
        return None if is_null else super().construct_scalar(node)


def read_skills(data: bytes, file_name: str = "") -> list[SkillDraft]:
    """Read one skill, a list of them, a `skills:` or `skill:` key, several YAML documents, or a SKILL.md."""
    if len(data) > MAX_BYTES:
        raise TooLarge(f"file: a skill file may be up to {MAX_BYTES // 1024} KB.")
    text = _decode(data)
    entries = [_from_markdown(text)] if _is_markdown(text, file_name) else _entries(_load(text))
    if not 0 < len(entries) <= MAX_SKILLS:
        raise Invalid(f"file: it holds {len(entries)} skills. It must hold from 1 to {MAX_SKILLS}.")
    drafts = [_draft(entry, f"file: skill {number}: ") for number, entry in enumerate(entries, 1)]
    if len({draft.name for draft in drafts}) < len(drafts):
        raise Invalid("file: two skills have the same name.")
    return drafts


def _decode(data: bytes) -> str:
    try:
        text = data.decode(detect_encoding(io.BytesIO(data)))
    except (UnreadableFile, UnicodeError):
        raise Invalid("file: it is not text in an encoding that can be worked out. Save it as UTF-8.") from None
    text = _LINE_END.sub("\n", text.replace("\ufeff", "")).rstrip("\x1a\x00 \t\n")
    fenced = _FENCED.fullmatch(text.lstrip())
    return f"\n{fenced[1]}" if fenced else f"{text}\n"


def _is_markdown(text: str, file_name: str) -> bool:
    if file_name.lower().endswith((".md", ".markdown", ".yaml", ".yml")):
        return not file_name.lower().endswith("ml")
    parts = _FRONT_MATTER.match(text)
    return parts is not None and not re.search(
        r"^(?:- +)?(?:name|skill|skills|skill_name):", parts["body"], re.MULTILINE
    )


def _from_markdown(text: str) -> Any:
    parts = _FRONT_MATTER.match(text)
    if parts is None:
        raise Invalid("file: a SKILL.md begins with its name and description between two lines of ---.")
    # Descriptions in the wild hold an unquoted ": ", which YAML forbids and other readers of SKILL.md let pass.
    front = _PROSE_FIELD.sub(
        lambda line: f"{line[1]}: '{line[2].strip().replace(chr(39), chr(39) * 2)}'", parts["front"]
    )
    fields: Any = next(iter(_load("\n" * text.count("\n", 0, parts.start("front")) + front)), {})
    if not isinstance(fields, dict):
        return fields
    body = "\n".join(line.rstrip() for line in parts["body"].strip().split("\n"))
    return {"steps": _numbered_steps(body), "instructions": body} | fields


def _numbered_steps(body: str) -> list[str]:
    steps, in_code = [], False
    for line in body.split("\n"):
        in_code ^= line.lstrip().startswith(("```", "~~~"))
        if not in_code and (step := _NUMBERED.match(line)):
            steps.append(step[1])
    return steps[:500]


def _load(text: str) -> list[Any]:
    text = _LAYOUT.sub(lambda found: found[0].replace("\xa0", " "), text)
    try:
        _check_nesting(text)
        documents = [document for document in yaml.load_all(text, _Loader) if document is not None]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise Invalid(f"file: line {line} is not valid YAML: {_cause(str(error.problem))}.") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise Invalid(f"file: line {line} holds a control character, which YAML does not allow.") from None
    except (ValueError, OverflowError):
        raise Invalid("file: it holds an escape that stands for no character.") from None
    _check_expansion(documents)
    return documents


def _cause(problem: str) -> str:
    """PyYAML's words, less any that it quotes from the file."""
    return "indent with spaces, not tabs" if "'\\t'" in problem else re.sub(r" '[^']{2,}'", "", problem)


def _check_nesting(text: str) -> None:
    depth = 0
    for count, event in enumerate(yaml.parse(text, _Loader)):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH or count > MAX_VALUES:
            raise Invalid(f"file: it nests deeper than {MAX_DEPTH} levels or holds over {MAX_VALUES:,} values.")


def _check_expansion(documents: list[Any]) -> None:
    """Anchors let a small file stand for a huge one."""
    level, size = documents, 0
    for _ in range(MAX_DEPTH + 1):
        deeper: list[Any] = []
        for value in level:
            if isinstance(value, dict | list):
                deeper += [*value, *value.values()] if isinstance(value, dict) else value
            elif value and re.search("[\x00\ud800-\udfff]", value):
                raise Invalid("file: it holds a NUL or half of a surrogate pair, which text can't hold.")
            size += len(value or "") + 1
            if size > 2 * MAX_BYTES or len(deeper) > MAX_VALUES:
                raise Invalid("file: its anchors expand to more than a skill file may hold.")
        level = deeper
    if level:
        raise Invalid(f"file: it nests deeper than {MAX_DEPTH} levels.")


def _entries(documents: list[Any]) -> list[Any]:
    entries = []
    for document in documents:
        if isinstance(document, dict) and "name" not in document:
            if isinstance(named := document.get("skills"), dict):
                document = [{"name": name} | each if isinstance(each, dict) else each for name, each in named.items()]
            elif isinstance(name := document.get("skill"), str):
                document = {"name": name} | {key: value for key, value in document.items() if key != "skill"}
            else:
                document = document.get("skills") or document.get("skill") or document
        entries += document if isinstance(document, list) else [document]
    return entries


def _draft(entry: Any, where: str) -> SkillDraft:
    """Keys that are not ours, such as `license` and `allowed-tools`, are kept as metadata."""
    if not isinstance(entry, dict):
        raise Invalid(f"{where}it must be a mapping with a name, such as `name: deploy`.")
    fields, extra = {}, {}
    for key, value in entry.items():
        if field := _FIELDS.get(str(key).strip().lower().replace("-", "_")):
            fields[field] = value
        else:
            extra[str(key)] = value
    if isinstance(metadata := fields.get("metadata") or {}, dict):
        fields["metadata"] = extra | metadata
    return SkillDraft.checked(fields, where)
