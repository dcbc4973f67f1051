"""A skill as a caller or a file describes it, checked against its limits."""

import json
from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError, field_validator

from tenants.errors import Invalid

MAX_SKILL_CHARACTERS = 200_000


class SkillDraft(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True, allow_inf_nan=False)

    name: str = Field(min_length=1, max_length=256)
    description: str = Field("", max_length=4000)
    trigger: JsonValue = ""
    steps: list[JsonValue] = Field([], max_length=500)
    dependencies: JsonValue = []
    instructions: str = ""
    """Free text beyond the steps, such as the body of a SKILL.md."""
    metadata: dict[str, JsonValue] = {}

    @field_validator("steps", mode="before")
    @classmethod
    def _one_step_a_line(cls, steps: Any) -> Any:
        return [line.strip() for line in steps.splitlines() if line.strip()] if isinstance(steps, str) else steps

    @field_validator("trigger", "dependencies")
    @classmethod
    def _holds_text(cls, value: JsonValue) -> JsonValue:
        if not isinstance(value, str | list | dict):
            raise ValueError("give text, a list or an object")
        return value

    @classmethod
    def checked(cls, fields: Mapping[str, Any], where: str = "") -> Self:
        """Raise `Invalid`, naming the field after `where`. A null is a field left out."""
        try:
            draft = cls.model_validate({name: value for name, value in fields.items() if value is not None})
        except ValidationError as error:
            first = error.errors()[0]
            raise Invalid(f"{where}{str(first['loc'][0])[:64]}: {first['msg']}.") from None
        if len(json.dumps(draft.model_dump(), ensure_ascii=False)) > MAX_SKILL_CHARACTERS:
            raise Invalid(f"{where}the skill is longer than the limit of {MAX_SKILL_CHARACTERS:,} characters.")
        return draft


def as_text(value: JsonValue) -> str:
    """A step, trigger or setting on one line."""
    if isinstance(value, dict):
        return ", ".join(f"{name}: {_nested(item)}" for name, item in value.items())
    if isinstance(value, list):
        return ", ".join(_nested(item) for item in value)
    return " ".join(value.split()) if isinstance(value, str) else json.dumps(value)


def _nested(value: JsonValue) -> str:
    return f"({as_text(value)})" if isinstance(value, dict | list) else as_text(value)
