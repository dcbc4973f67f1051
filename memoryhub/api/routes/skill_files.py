"""Importing skills from files."""

from typing import Any

from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from memories.knowledge.skills import get_skill, save_skills
from memories.transfer.skills import MAX_BYTES, read_skills
from memoryhub.api.base import ApiView, operation
from memoryhub.api.fields import CallerId, Strict
from memoryhub.api.routes.skills import ShownSkill, show_skills
from tenants.models import Scope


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
