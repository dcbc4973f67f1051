"""Answers in which one odd field or item does not spoil the rest."""

from contextlib import suppress
from typing import Any, get_origin

from pydantic import (
    BaseModel,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
)


class Lenient(BaseModel):
    """A field that does not fit takes its default, if it has one. A list keeps the items that fit."""

    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)

    @field_validator("*", mode="wrap")
    @classmethod
    def _or_default(cls, value: Any, check: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Any:
        field = cls.model_fields[info.field_name or ""]
        try:
            return check(value)
        except ValidationError:
            if get_origin(field.annotation) is not list:
                if field.is_required():
                    raise
                return field.get_default(call_default_factory=True)
        kept = []
        for item in value if isinstance(value, list) else [value]:
            with suppress(ValidationError):
                kept += check([item])
        return kept
