"""The tables of a tenant's export, each after those that it points at."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from memories.models import Memory, Message, Review, Session, Source, Subject, TeamMember, Version, WriteEvent
from memories.models.decisions import Decision
from memories.models.document import Document
from memories.models.know_how import Environment, Outcome, Skill, SkillVersion
from memories.models.upkeep import Step, StepMemory
from memories.models.withdrawal import HiddenPassage, Withdrawal


@dataclass(frozen=True)
class Table:
    """`identity` names the fields by which a row is known to be there already. `omit` those that are rebuilt."""

    name: str
    model: type[Any]
    identity: tuple[str, ...] = ("id",)
    omit: tuple[str, ...] = ()
    only: tuple[str, ...] = ()

    @cached_property
    def fields(self) -> dict[str, Any]:
        """An id that is only a row's number in one database is left out."""
        omitted = self.omit if "id" in self.identity else (*self.omit, "id")
        fields = (field for field in self.model._meta.concrete_fields if field.name not in omitted)
        return {field.name: field for field in fields if not self.only or field.name in self.only}


SUBJECTS = Table("subjects", Subject, ("kind", "external_id"), omit=("erased_at",))
MEMORIES = Table("memories", Memory, omit=("fingerprint", "superseded_by", "upkeep_at", "kind", "topic", "change"))
# Apart from the memories, since a memory's successor may come anywhere among them.
SUCCESSIONS = Table("successions", Memory, only=("id", "owner", "superseded_by"))
VERSIONS = Table("versions", Version, omit=("binding_key",))
MESSAGES = Table("messages", Message)
SOURCES = Table("sources", Source)

TABLES = {
    table.name: table
    for table in (
        SUBJECTS,
        Table("team_members", TeamMember, ("team", "user")),
        Table("documents", Document),
        MEMORIES,
        SUCCESSIONS,
        VERSIONS,
        Table("sessions", Session, omit=("secrets",)),
        MESSAGES,
        Table("withdrawals", Withdrawal, omit=("clues", "traced_at")),
        SOURCES,
        Table("decisions", Decision, ("message", "start", "end", "outcome", "memory")),
        Table("hidden_passages", HiddenPassage),
        Table("reviews", Review),
        Table("write_events", WriteEvent, ("owner", "digest")),
        Table("environments", Environment, ("agent",)),
        Table("skills", Skill, omit=("vector", "vector_model")),
        Table("skill_versions", SkillVersion, ("skill", "number")),
        Table("skill_outcomes", Outcome),
        Table("upkeep_steps", Step),
        Table("upkeep_step_memories", StepMemory, ("step", "memory")),
    )
}
