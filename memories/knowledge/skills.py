"""An agent's skills. Saving one under a name that is taken adds a version."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from audit.log import Log, audited
from memories.knowledge.environment import teachable
from memories.knowledge.skill_draft import SkillDraft
from memories.models import Subject
from memories.models.know_how import Skill, SkillVersion
from memories.store import subjects
from memories.store.access import Caller
from memories.store.fields import check_json
from memories.store.policy import screen
from tenants.errors import Conflict, StaleVersion
from tenants.lookup import first_or_404

MAX_SKILLS_PER_AGENT = 1000


@dataclass(frozen=True)
class Saved:
    """`changed` is false when the newest version already said the same."""

    skill: Skill
    changed: bool


def visible_skills(caller: Caller, agent_id: str | None = None) -> QuerySet[Skill]:
    skills = Skill.objects.filter(agent__erased_at=None).select_related("agent").defer("vector")
    agent = caller.agent(agent_id)
    return skills.filter(subjects.matching(agent, "agent__")) if agent else skills


def get_skill(caller: Caller, skill_id: UUID) -> Skill:
    return first_or_404(visible_skills(caller).filter(id=skill_id), "There is no such skill.")


def save_skills(caller: Caller, agent_id: str | None, drafts: Sequence[SkillDraft]) -> list[Saved]:
    """All of them, or none."""
    agent = teachable(caller, agent_id)
    definitions = [_screened(draft) for draft in drafts]
    with audited(caller.actor) as log:
        owner = subjects.claim_owner(agent)
        saved = [_save(log, _named(owner, definition["name"]), definition) for definition in definitions]
        if owner.skills.count() > MAX_SKILLS_PER_AGENT:
            raise Conflict(f"An agent may have up to {MAX_SKILLS_PER_AGENT:,} skills.", "too_many_skills")
    return saved


def edit_skill(
    caller: Caller, skill_id: UUID, changes: Mapping[str, Any], *, expected_version: int | None = None
) -> Saved:
    with audited(caller.actor) as log:
        skill = _lock(caller, skill_id, expected_version)
        definition = _screened(SkillDraft.checked(skill.definition | dict(changes)))
        if skill.agent.skills.filter(name=definition["name"]).exclude(id=skill.id).exists():
            raise Conflict("name: the agent has another skill of this name.", "duplicate")
        return _save(log, skill, definition)


def delete_skill(caller: Caller, skill_id: UUID, *, expected_version: int | None = None) -> None:
    """Removes its versions and outcomes for good. Its lessons are memories, and stay."""
    with audited(caller.actor) as log:
        skill = _lock(caller, skill_id, expected_version)
        log.add("skill.deleted", skill.id, skill.agent_id, version=skill.version)
        skill.delete()


def _lock(caller: Caller, skill_id: UUID, expected_version: int | None) -> Skill:
    subjects.claim_owner(teachable(caller, get_skill(caller, skill_id).agent.external_id))
    skill = get_skill(caller, skill_id)
    if expected_version not in (None, skill.version):
        raise StaleVersion(f"If-Match: the skill has changed, and is now at version {skill.version}.")
    return skill


def _screened(draft: SkillDraft) -> dict[str, Any]:
    definition = {}
    for name, value in draft.model_dump().items():
        check_json(value, name)
        definition[name] = screen(value, name).value
    return SkillDraft.checked(definition).model_dump()


def _named(agent: Subject, name: str) -> Skill:
    return agent.skills.filter(name=name).first() or Skill(agent=agent, version=0, definition={})


def _save(log: Log, skill: Skill, definition: dict[str, Any]) -> Saved:
    if skill.definition == definition:
        return Saved(skill, False)
    skill.name, skill.definition, skill.vector, skill.vector_model = definition["name"], definition, None, ""
    skill.version, skill.updated_at = skill.version + 1, timezone.now()
    skill.save()
    SkillVersion.objects.create(skill=skill, number=skill.version, definition=definition)
    log.add("skill.created" if skill.version == 1 else "skill.updated", skill.id, skill.agent_id, version=skill.version)
    return Saved(skill, True)
