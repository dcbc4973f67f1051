"""An agent's skills, their versions and their outcomes."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from memories.knowledge.outcomes import MAX_NOTE, prepare_outcome, record_outcome, visible_outcomes
from memories.knowledge.skill_draft import SkillDraft
from memories.knowledge.skills import delete_skill, edit_skill, get_skill, save_skills, visible_skills
from memories.models import Status
from memories.models.know_how import Outcome, Skill, SkillVersion
from memories.transfer.skills import MAX_BYTES, read_skills
from memoryhub.api.base import ApiView, etag, operation
from memoryhub.api.fields import CallerId, Choice, Flag, JsonObject, Strict, Text, Time
from memoryhub.api.paging import PageQuery, page_of, paged
from tenants.errors import Invalid, NotFound
from tenants.lookup import first_or_404
from tenants.models import Scope

OUTCOMES = {"success": True, "succeeded": True, "failure": False, "failed": False}


def _json(help_text: str) -> serializers.JSONField:
    return serializers.JSONField(required=False, allow_null=True, help_text=help_text)


class SkillFields(Strict):
    name = Text(required=False, max_length=256)
    description = Text(required=False, allow_blank=True, allow_null=True)
    trigger = _json("When to use it: text, or a list of phrases.")
    steps = _json("A list of texts or objects, or one text with a step on each line.")
    dependencies = _json('What it needs, such as ["git", "python>=3.11"].')
    instructions = Text(required=False, allow_blank=True, allow_null=True)
    metadata = JsonObject(required=False, allow_null=True)


class NewSkill(SkillFields):
    agent_id = CallerId()
    name = Text(max_length=256)


class ShownSkillVersion(SkillFields):
    version = serializers.IntegerField()
    created_at = Time()


class ShownSkill(ShownSkillVersion):
    skill_id = serializers.UUIDField()
    agent_id = serializers.CharField()
    successes = serializers.IntegerField()
    failures = serializers.IntegerField()
    updated_at = Time()


def show_skills(skills: Sequence[Skill]) -> list[Any]:
    more = [{"skill_id": skill.id, "agent_id": skill.agent.external_id} for skill in skills]
    return [ShownSkill(vars(skill) | skill.definition | ids).data for skill, ids in zip(skills, more, strict=True)]


def _show_versions(versions: Sequence[SkillVersion]) -> list[Any]:
    return [ShownSkillVersion(vars(each) | each.definition | {"version": each.number}).data for each in versions]


def _reply(skill: Skill, status: int = 200) -> Response:
    return Response(show_skills([skill])[0], status=status, headers=etag(skill.version))


class SkillsQuery(PageQuery):
    agent_id = CallerId()
    name = CallerId()


class Skills(ApiView):
    def remember(self, data: Any) -> Any:
        return data["skill_id"]

    def replay(self, kept: Any) -> Any:
        return show_skills([get_skill(self.caller, kept)])[0]

    @operation(Scope.WRITE, body=NewSkill, reply=ShownSkill, status=(201, 200))
    def post(self, request: Request) -> Response:
        """Save a skill. Under a name that is taken it is that skill's next version; 200 if nothing differs."""
        agent_id = self.body.pop("agent_id", None)
        [saved] = save_skills(self.caller, agent_id, [SkillDraft.checked(self.body)])
        return _reply(saved.skill, 201 if saved.changed else 200)

    @operation(Scope.READ, query=SkillsQuery, reply=page_of(ShownSkill))
    def get(self, request: Request) -> Response:
        """List skills at their newest version."""
        skills = visible_skills(self.caller, self.query.get("agent_id"))
        if self.query.get("name"):
            skills = skills.filter(name=self.query["name"])
        return Response(paged(skills, self.query, show_skills))


class SkillFile(Strict):
    agent_id = CallerId()
    file = serializers.FileField(help_text="YAML, or a SKILL.md. Up to 1 MB.")


class ImportedSkills(serializers.Serializer[Any]):
    items = ShownSkill(many=True)


class SkillImport(ApiView):
    parser_classes = [MultiPartParser]

    def remember(self, data: Any) -> Any:
        return [item["skill_id"] for item in data["items"]]

    def replay(self, kept: Any) -> Any:
        return {"items": show_skills([get_skill(self.caller, skill_id) for skill_id in kept])}

    @operation(Scope.WRITE, body=SkillFile, reply=ImportedSkills)
    def post(self, request: Request) -> Response:
        """Save every skill in a file, or none of them."""
        drafts = read_skills(self.body["file"].read(MAX_BYTES + 1), self.body["file"].name)
        saved = save_skills(self.caller, self.body.get("agent_id"), drafts)
        return Response({"items": show_skills([each.skill for each in saved])})


class OneSkill(ApiView):
    @operation(Scope.READ, reply=ShownSkill)
    def get(self, request: Request, skill_id: UUID) -> Response:
        """A skill at its newest version."""
        return _reply(get_skill(self.caller, skill_id))

    @operation(Scope.WRITE, body=SkillFields, reply=ShownSkill)
    def patch(self, request: Request, skill_id: UUID) -> Response:
        """Change some of a skill's fields, as a new version."""
        return _reply(edit_skill(self.caller, skill_id, self.body, expected_version=self.expected_version()).skill)

    @operation(Scope.WRITE, status=204)
    def delete(self, request: Request, skill_id: UUID) -> Response:
        """Remove a skill with its versions and outcomes, for good."""
        delete_skill(self.caller, skill_id, expected_version=self.expected_version())
        return Response(status=204)


class SkillVersions(ApiView):
    @operation(Scope.READ, query=PageQuery, reply=page_of(ShownSkillVersion))
    def get(self, request: Request, skill_id: UUID) -> Response:
        """A skill's versions, oldest first."""
        return Response(paged(get_skill(self.caller, skill_id).versions.all(), self.query, _show_versions, ["number"]))


class NewOutcome(Strict):
    success = Flag(required=False, help_text="Give this or `outcome`.")
    outcome = Choice(list(OUTCOMES), required=False, help_text="`success` as a word.")
    error = Text(required=False, allow_blank=True, allow_null=True, max_length=MAX_NOTE, help_text="Added to the note.")
    agent_id = CallerId(help_text="If given, the skill must be this agent's.")
    note = Text(
        default="", allow_blank=True, max_length=MAX_NOTE, help_text="What happened. A failure's is its lesson."
    )
    lesson = Text(default="", allow_blank=True, max_length=MAX_NOTE, help_text="What to remember, in your own words.")
    user_id = CallerId(help_text="Whom it was for. The note and lesson are then theirs alone.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        verdicts = {attrs.get("success"), OUTCOMES.get(attrs.pop("outcome", ""))} - {None}
        if len(verdicts) != 1:
            raise Invalid("success: differs from outcome." if verdicts else "success: give true or false.")
        note = "\n".join(filter(None, (attrs["note"], attrs.pop("error", None))))
        if len(note) > MAX_NOTE:
            raise Invalid(f"note: with error, longer than the limit of {MAX_NOTE} characters.")
        return attrs | {"success": verdicts.pop(), "note": note}


class ShownOutcome(serializers.Serializer[Any]):
    outcome_id = serializers.UUIDField(source="id")
    skill_id = serializers.UUIDField()
    version = serializers.IntegerField()
    user_id = serializers.CharField(source="owner.user_id", allow_null=True)
    success = serializers.BooleanField()
    note = serializers.CharField()
    lesson = serializers.SerializerMethodField()
    memory_id = serializers.UUIDField(source="lesson_id", allow_null=True)
    created_at = Time()

    def get_lesson(self, outcome: Outcome) -> str | None:
        return outcome.lesson.content if outcome.lesson and outcome.lesson.status == Status.ACTIVE else None


class Outcomes(ApiView):
    def prepare(self) -> Any:
        agent_id = self.body.pop("agent_id", None)
        if agent_id and get_skill(self.caller, self.kwargs["skill_id"]).agent.external_id != agent_id:
            raise NotFound("agent_id: this agent has no such skill.")
        return prepare_outcome(self.caller, self.kwargs["skill_id"], **self.body)

    def remember(self, data: Any) -> Any:
        return data["outcome_id"]

    def replay(self, kept: Any) -> Any:
        outcome = first_or_404(
            visible_outcomes(self.caller, get_skill(self.caller, self.kwargs["skill_id"])).filter(id=kept),
            "This outcome was recorded, and has since been erased.",
        )
        return ShownOutcome(outcome).data

    @operation(Scope.WRITE, body=NewOutcome, reply=ShownOutcome, status=201)
    def post(self, request: Request, skill_id: UUID) -> Response:
        """Record how a use of the skill turned out. A failure with a note becomes a lesson."""
        return Response(ShownOutcome(record_outcome(self.caller, self.prepared)).data, status=201)

    @operation(Scope.READ, query=PageQuery, reply=page_of(ShownOutcome))
    def get(self, request: Request, skill_id: UUID) -> Response:
        """A skill's outcomes, newest first."""
        outcomes = visible_outcomes(self.caller, get_skill(self.caller, skill_id))
        return Response(paged(outcomes, self.query, ShownOutcome))
