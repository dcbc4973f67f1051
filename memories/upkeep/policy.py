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
ARCHIVE_BELOW, DISTIL_BELOW = 0.2, 0.35

TypeName = Annotated[str, Field(min_length=1, max_length=64, pattern=r"^[^\x00]+$")]
Share = Annotated[float, Field(ge=0, le=1)]


class UpkeepPolicy(Section):
    section: ClassVar[str] = "upkeep"

    half_life_days: dict[TypeName, Annotated[float, Field(gt=0, le=36_500)]] = Field(
        default=HALF_LIFE_DAYS, max_length=100
    )
    """By memory type. A type that is not listed takes the value for `general`."""
    retention_days: dict[TypeName, Annotated[int, Field(ge=0, le=36_500)]] = Field(default={}, max_length=100)
    """How long an archived memory is kept before it goes to the trash, by type. 0, or no entry, keeps it for good."""
    thin: bool = False
    """Whether weak memories of every type fade and are distilled."""
    archive_below: Share = ARCHIVE_BELOW
    distil_below: Share = DISTIL_BELOW
    max_memories_per_user: int = Field(default=0, ge=0, le=10_000_000)
    """0 sets no cap."""
    merge: bool = True
    distil: bool = True
    reflect: bool = True

    @field_validator("half_life_days")
    @classmethod
    def _with_default_half_lives(cls, given: dict[str, float]) -> dict[str, float]:
        return HALF_LIFE_DAYS | given

    def archive_level(self, memory_type: str) -> float:
        """A memory of this type is archived when it is weaker than this."""
        return self.archive_below if self.archive_below != ARCHIVE_BELOW or self._thins(memory_type) else 0

    def distil_level(self, memory_type: str) -> float:
        asked = self.distil_below != DISTIL_BELOW or self._thins(memory_type)
        return self.distil_below if self.distil and asked else 0

    def _thins(self, memory_type: str) -> bool:
        """Thinning takes from recall what a user could still ask about, so it is done only where it was asked for."""
        return self.thin or self.half_life(memory_type) != HALF_LIFE_DAYS.get(memory_type, HALF_LIFE_DAYS[GENERAL])

    def retention(self, memory_type: str) -> int:
        return self.retention_days.get(memory_type, 0)

    def half_life(self, memory_type: str) -> float:
        return self.half_life_days.get(memory_type, self.half_life_days[GENERAL])
