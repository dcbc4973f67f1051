"""A tenant's policy for forgetting and consolidation."""

from typing import Annotated, ClassVar

from pydantic import Field, field_validator

from tenants.policies import Section

GENERAL = "general"
HALF_LIFE_DAYS = {
    GENERAL: 60.0,
    "preference": 365.0,
    "fact": 365.0,
    "entity": 365.0,
    "knowledge": 730.0,
    "skill": 730.0,
    "reflection": 365.0,
    "summary": 180.0,
    "project": 120.0,
    "error": 90.0,
    "event": 30.0,
    "task": 21.0,
}
RETENTION_DAYS = {"event": 1095, "error": 730, "task": 730}

TypeName = Annotated[str, Field(min_length=1, max_length=64, pattern=r"^[^\x00]+$")]
Share = Annotated[float, Field(ge=0, le=1)]


class UpkeepPolicy(Section):
    section: ClassVar[str] = "upkeep"

    half_life_days: dict[TypeName, Annotated[float, Field(gt=0, le=36_500)]] = Field(
        default=HALF_LIFE_DAYS, max_length=100
    )
    """By memory type. A type that is not listed takes the value for `general`."""
    retention_days: dict[TypeName, Annotated[int, Field(ge=0, le=36_500)]] = Field(
        default=RETENTION_DAYS, max_length=100
    )
    """How long an archived memory is kept before it goes to the trash, by type. 0, or no entry, keeps it for good."""
    archive_below: Share = 0.2
    distil_below: Share = 0.35
    max_memories_per_user: int = Field(default=10_000, ge=0, le=10_000_000)
    """0 sets no cap."""
    merge: bool = True
    distil: bool = True
    reflect: bool = True

    @field_validator("half_life_days")
    @classmethod
    def _with_default_half_lives(cls, given: dict[str, float]) -> dict[str, float]:
        return HALF_LIFE_DAYS | given

    @field_validator("retention_days")
    @classmethod
    def _with_default_retention(cls, given: dict[str, int]) -> dict[str, int]:
        return RETENTION_DAYS | given

    def retention(self, memory_type: str) -> int:
        return self.retention_days.get(memory_type, 0)

    def half_life(self, memory_type: str) -> float:
        return self.half_life_days.get(memory_type, self.half_life_days[GENERAL])
