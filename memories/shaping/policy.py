"""The categories and profile fields that a tenant defines."""

from typing import Annotated, ClassVar

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, field_validator

from tenants.policies import Section

FIELD_KEY = "profile_field"
"""The member of a memory's metadata that names the profile field that it fills."""
MAX_SHAPES, MAX_EXAMPLES = 50, 20
# These have a meaning of their own in contexts and in upkeep.
BUILT_IN = {"general", "fact", "preference", "instruction", "event", "project", "task", "error", "knowledge"}
BUILT_IN |= {"entity", "summary", "reflection", "skill"}

Example = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=300)]


class Shape(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True, hide_input_in_errors=True)

    name: str = Field(max_length=64)
    description: str = Field(min_length=1, max_length=500)
    examples: list[Example] = Field([], max_length=MAX_EXAMPLES, description="As a user would say it.")
    counter_examples: list[Example] = Field([], max_length=MAX_EXAMPLES, description="What only looks like it.")

    @field_validator("name")
    @classmethod
    def _is_a_name(cls, name: str) -> str:
        if not name.replace("_", "").replace("-", "").replace(" ", "").isalnum():
            raise ValueError("use letters, digits, spaces, _ and -")
        return name

    @property
    def label(self) -> str:
        return self.name.replace("_", " ")


class ShapingPolicy(Section):
    section: ClassVar[str] = "shaping"

    categories: list[Shape] = Field([], max_length=MAX_SHAPES, description="Each is a `memory_type`.")
    profile_fields: list[Shape] = Field([], max_length=MAX_SHAPES)

    @field_validator("categories", "profile_fields")
    @classmethod
    def _are_distinct(cls, shapes: list[Shape]) -> list[Shape]:
        if len({shape.label.casefold() for shape in shapes}) < len(shapes):
            raise ValueError("two have the same name")
        return shapes

    @field_validator("categories")
    @classmethod
    def _are_new(cls, shapes: list[Shape]) -> list[Shape]:
        if taken := [shape.name for shape in shapes if shape.name.casefold() in BUILT_IN]:
            raise ValueError(f"{taken[0]} is a built-in type, so choose another name")
        return shapes

    @property
    def is_empty(self) -> bool:
        return not (self.categories or self.profile_fields)


def named(shapes: list[Shape], name: str) -> str:
    """The name as the tenant spells it, or "" if it has no such shape."""
    wanted = name.replace("_", " ").strip().casefold()
    return next((shape.name for shape in shapes if shape.label.casefold() == wanted), "")
