import pytest
from hypothesis import given
from hypothesis import strategies as st

from memories.transfer.skills import read_skills
from tenants.errors import Refusal

YAML = """\
skills:
  - name: rotate-logs
    description: 压缩并归档旧的日志文件，然后通知值班人员
    triggers: [disk is full, rotate logs]
    steps:
      - no
      - run: logrotate -f
    requires: {python: 3.10}
  - name: greet
"""
MARKDOWN = """\
---
name: fill-forms
description: Fills PDF forms. Use when: the user sends a form
license: MIT
---

# Filling forms

1. Read the fields
2. Write the values

```
1. Not a step
```
"""
BOMB = "a: &a [x, x, x, x, x, x, x, x]\n" + "".join(
    f"{name}: &{name} [{', '.join([f'*{last}'] * 8)}]\n" for last, name in zip("abcdefgh", "bcdefghi", strict=True)
)


def test_yaml_values_stay_as_written():
    first, second = read_skills(YAML.encode())
    assert (first.trigger, second.name) == (["disk is full", "rotate logs"], "greet")
    assert (first.steps, first.dependencies) == (["no", {"run": "logrotate -f"}], {"python": "3.10"})


def test_a_skill_md_keeps_its_body_and_its_other_keys():
    [skill] = read_skills(MARKDOWN.encode(), "SKILL.md")
    assert skill.description == "Fills PDF forms. Use when: the user sends a form"
    assert (skill.steps, skill.metadata) == (["Read the fields", "Write the values"], {"license": "MIT"})
    assert skill.instructions.startswith("# Filling forms")


@pytest.mark.parametrize(("text", "encoding"), [(YAML, "gb18030"), (YAML, "utf-16"), (MARKDOWN, "utf-8-sig")])
def test_a_file_saved_on_windows_reads_the_same(text, encoding):
    assert read_skills(text.replace("\n", "\r\n").encode(encoding)) == read_skills(text.encode())


def test_text_copied_from_a_chat_reads_the_same():
    copied = "```yaml\n" + YAML.replace("  ", "\xa0\xa0").replace("name: ", "name:\xa0") + "```"
    assert read_skills(copied.encode()) == read_skills(YAML.encode())


@pytest.mark.parametrize(
    ("text", "name", "cause"),
    [
        ("", "a.yaml", "holds 0 skills"),
        ("name: a\nsteps:\n\t- b", "a.yaml", "line 3 is not valid YAML: indent with spaces"),
        ("name: a\nname: b", "a.yaml", "line 2 is not valid YAML: this key is given twice"),
        ("- name: a\n- description: b", "a.yaml", "skill 2: name"),
        ("- name: a\n- name: a", "a.yaml", "same name"),
        ("# Title", "SKILL.md", "between two lines of ---"),
        ("[" * 5000, "a.yaml", "nests deeper"),
        (BOMB, "a.yaml", "anchors expand"),
        ("name: " + "a" * 2**20, "a.yaml", "up to 1024 KB"),
    ],
    ids=range(9),
)
def test_a_bad_file_is_refused_with_its_cause(text, name, cause):
    with pytest.raises(Refusal, match=cause):
        read_skills(text.encode(), name)


PIECES = [
    "name: a",
    "skills:",
    "\n",
    "  ",
    "- ",
    "---\n",
    "&a ",
    "*a",
    "<<: ",
    "[",
    "]",
    "{",
    "}",
    "? ",
    ": ",
    '"\\0"',
    "!!x ",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join))
def test_any_file_is_read_or_refused(text):
    try:
        assert all(skill.name for skill in read_skills(text.encode()))
    except Refusal as refusal:
        assert refusal.detail.startswith("file: ")


def test_an_upload_saves_all_its_skills_or_none(api):
    def upload(text):
        return api.post("/v1/skills/import", data={"agent_id": "ops"}, files={"file": ("skills.yaml", text)})

    assert upload(YAML + "  - description: nameless").status_code == 400
    assert api.ok("GET", "/v1/skills")["items"] == []
    assert [each["version"] for each in upload(YAML).json()["items"]] == [1, 1]
    assert [each["version"] for each in upload(YAML + "    steps: Wave").json()["items"]] == [1, 2]
