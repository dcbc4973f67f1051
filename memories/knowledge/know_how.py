"""What context is given of an agent's know-how: its environment, and the skills that fit the query and can run."""

from dataclasses import dataclass, field
from uuid import UUID

from memories.knowledge.dependencies import dependency_names, missing_dependencies
from memories.knowledge.matching import matching_skills
from memories.knowledge.skill_draft import as_text
from memories.models import Memory, Subject
from memories.models.know_how import Outcome, Skill
from memories.store import subjects
from memories.store.access import Caller

MAX_SKILLS = 3
MAX_LESSONS = 3


@dataclass(frozen=True)
class KnowHow:
    environment: list[str] = field(default_factory=list)
    """One line for each of its keys."""
    skills: list[str] = field(default_factory=list)
    """Best first, each with its lessons before its steps, so that a cut at the budget keeps them."""


def know_how(caller: Caller, agent_id: str | None, query: str, user: UUID | None = None) -> KnowHow:
    """Lessons are the agent's own, and those learned with the user whose subject id is `user`."""
    ref = caller.agent(agent_id)
    agents = Subject.objects.filter(erased_at=None).select_related("environment")
    agent = agents.filter(subjects.matching(ref)).first() if ref else None
    if agent is None:
        return KnowHow()
    environment = agent.environment.environment if hasattr(agent, "environment") else {}
    skills = list(agent.skills.all())
    names = [skill.name for skill in skills]
    usable = []
    for skill in matching_skills(skills, query):
        if not missing_dependencies(skill.definition["dependencies"], environment, names):
            usable.append(_described(skill, _lessons(skill, [agent.id, user or agent.id])))
        if len(usable) == MAX_SKILLS:
            break
    return KnowHow([as_text({key: value}) for key, value in environment.items()], usable)


def _lessons(skill: Skill, audience_ids: list[UUID]) -> list[str]:
    learned = Outcome.objects.filter(skill=skill).values("lesson")
    lessons = Memory.objects.current().filter(id__in=learned, audience__in=audience_ids)
    return list(lessons.order_by("-reinforcements", "-created_at").values_list("content", flat=True)[:MAX_LESSONS])


def _described(skill: Skill, lessons: list[str]) -> str:
    definition, uses = skill.definition, skill.successes + skill.failures
    lines = [": ".join(filter(None, [skill.name, definition["description"]]))]
    if needs := dependency_names(definition["dependencies"]):
        lines.append(f"Needs: {', '.join(needs)}")
    if uses:
        lines.append(f"Worked {skill.successes} of {uses} times.")
    lines += lessons
    steps = [as_text(step) for step in definition["steps"]]
    # The steps of a SKILL.md are the numbered lines of its instructions.
    instructions = " ".join(definition["instructions"].split())
    if not all(step in instructions for step in steps):
        lines += [f"{number}. {step}" for number, step in enumerate(steps, 1)]
    return "\n".join(filter(None, [*lines, definition["instructions"]]))
