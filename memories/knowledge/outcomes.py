"""How a skill turned out. A failure becomes a lesson: a memory that context shows beside the skill."""

from dataclasses import dataclass
from uuid import UUID

from django.db.models import F, QuerySet

from audit.log import audited
from memories.knowledge.skills import get_skill
from memories.models.know_how import Outcome, Skill
from memories.providers.chat import ChatError, get_chat_model
from memories.providers.prompts.upkeep import Lesson, lesson_prompt
from memories.store import subjects
from memories.store.access import SYSTEM, Caller, lock_memories
from memories.store.create import create_memory
from memories.store.drafts import Draft, Prepared, prepare
from memories.store.edit import edit_memory
from memories.store.policy import screen
from memories.text.injection import find_injections
from memories.text.topics import is_chinese
from tenants.errors import Conflict, Refusal
from tenants.jobs import JobFailed, enqueue

MAX_NOTE = 4000
LESSON_IMPORTANCE = 0.7


@dataclass(frozen=True)
class Report:
    """An outcome that has been screened, with its lesson embedded, ready for a transaction."""

    skill_id: UUID
    owner: subjects.Ref
    success: bool
    note: str
    lesson: Prepared | Refusal | None
    wants_advice: bool


def prepare_outcome(
    caller: Caller, skill_id: UUID, success: bool, note: str = "", lesson: str = "", user_id: str | None = None
) -> Report:
    """With a user, the note and lesson are theirs alone, and go when they are erased; else the agent's."""
    skill = get_skill(caller, skill_id)
    owner = caller.user(user_id) or skill.agent_id
    note, lesson = screen(note.strip(), "note").value, lesson.strip()
    prepared = None
    if lesson or (note and not success):
        draft = Draft(
            owner,
            _worded(skill, lesson or note, failed=not lesson),
            agent=skill.agent_id,
            memory_type="skill" if success else "error",
            importance=LESSON_IMPORTANCE,
            metadata={"skill_id": str(skill.id)},
        )
        prepared = prepare([draft])[0]
    return Report(skill.id, owner, success, note, prepared, wants_advice=bool(prepared) and not lesson)


def record_outcome(caller: Caller, report: Report) -> Outcome:
    with audited(caller.actor) as log:
        agent_id = get_skill(caller, report.skill_id).agent_id
        owner = subjects.writable(subjects.claim_subjects([report.owner, agent_id]).get(report.owner))
        skill = get_skill(caller, report.skill_id)
        written = create_memory(caller, report.lesson) if report.lesson else None
        outcome = Outcome.objects.create(
            skill=skill,
            owner=owner,
            version=skill.version,
            success=report.success,
            note=report.note,
            lesson=written.memory if written else None,
        )
        count = "successes" if report.success else "failures"
        Skill.objects.filter(id=skill.id).update(**{count: F(count) + 1})
        log.add("skill.used", skill.id, owner.id, success=report.success, version=skill.version)
        if written and written.created and report.wants_advice and get_chat_model():
            enqueue("word_lesson", {"outcome_id": outcome.id}, subject_id=owner.id, lane="remote")
    return outcome


def visible_outcomes(caller: Caller, skill: Skill) -> QuerySet[Outcome]:
    outcomes = skill.outcomes.filter(owner__erased_at=None).select_related("owner", "lesson")
    return outcomes.filter(owner=caller.bound_user) if caller.bound_user else outcomes


def word_lesson(outcome_id: UUID) -> bool:
    """Have the chat model add advice to a failure's lesson, unless someone has changed the lesson meanwhile."""
    outcome = Outcome.objects.filter(id=outcome_id, owner__erased_at=None).select_related("skill", "lesson").first()
    model = get_chat_model()
    if not (model and outcome and (lesson := outcome.lesson) and lesson.version == 1 and lesson.status == "active"):
        return False
    try:
        advice = model.ask(lesson_prompt(outcome.skill.definition, outcome.note), Lesson).lesson.strip()
    except ChatError as error:
        raise JobFailed(error.code, str(error), retry=error.retryable) from None
    if not advice or find_injections(advice):
        return False
    content = f"{lesson.content}\n{screen(advice[:MAX_NOTE], reject=False).value}"
    with audited(SYSTEM.actor):
        if [(each.content, each.version) for each in lock_memories(SYSTEM, [lesson.id])] != [(lesson.content, 1)]:
            return False
        try:
            edit_memory(SYSTEM, lesson.id, {"content": content}, "Advice added by the chat model")
        except Conflict:
            return False
    return True


def _worded(skill: Skill, text: str, *, failed: bool) -> str:
    if is_chinese(text):
        return f"技能「{skill.name}」{'曾失败' if failed else '的经验'}：{text}"
    return f'The skill "{skill.name}" failed: {text}' if failed else f'Lesson for the skill "{skill.name}": {text}'
