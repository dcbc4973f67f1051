"""A tenant's own chat model, and its say over the installation's."""

import json
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, StringConstraints, field_validator, model_validator

from memories.providers.endpoint import OWN_FIELDS
from tenants.outbound import OutboundRefused, parse_url
from tenants.policies import Section

Trimmed = Annotated[str, StringConstraints(strip_whitespace=True)]
MAX_EXTRA_BODY = MAX_INSTRUCTIONS = 4000
AgentId = Annotated[str, StringConstraints(min_length=1, max_length=256)]
Instructions = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_INSTRUCTIONS)]


class ChatPolicy(Section):
    section: ClassVar[str] = "chat_model"
    secrets: ClassVar[tuple[str, ...]] = ("api_key",)
    secrets_go_to: ClassVar[str] = "base_url"

    enabled: bool = Field(True, description="Off keeps this tenant's text from every chat model.")
    base_url: Trimmed = Field("", description="An OpenAI-compatible endpoint. Empty uses the installation's model.")
    model: Trimmed = Field("", max_length=200)
    api_key: Trimmed = Field("", max_length=4000, pattern=r"^[!-~]*$")
    extra_body: dict[str, Any] = Field({}, description="More fields for each request to the tenant's own model.")
    instructions: Trimmed = Field("", max_length=4000, description="Added to the extraction and summary prompts.")
    agent_instructions: dict[AgentId, Instructions] = Field(
        {}, max_length=200, description="By agent id. Added to `instructions` for that agent's messages."
    )
    daily_token_cap: int | None = Field(None, ge=0, description="Tokens a day, in the tenant's time zone.")
    monthly_token_cap: int | None = Field(None, ge=0, description="Tokens a calendar month.")
    learn_without_instructions: bool = Field(
        False, description="Lets the local judges, which can't read the instructions, stand in for the model."
    )
    gather_seconds: int | None = Field(
        None, ge=0, le=600, description="How long a session's next turn is waited for. Null is the installation's."
    )

    @field_validator("base_url")
    @classmethod
    def _is_http(cls, url: str) -> str:
        try:
            if url and parse_url(url).query:
                raise ValueError("the URL must not have a query string")
        except OutboundRefused as refusal:
            raise ValueError(str(refusal).rstrip(".")) from None
        return url

    @field_validator("extra_body")
    @classmethod
    def _is_extra(cls, fields: dict[str, Any]) -> dict[str, Any]:
        if own := sorted(OWN_FIELDS.intersection(fields)):
            raise ValueError(f"memoryhub sets {', '.join(own)} itself")
        if len(json.dumps(fields, allow_nan=False)) > MAX_EXTRA_BODY:
            raise ValueError(f"must be at most {MAX_EXTRA_BODY} characters of JSON")
        return fields

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if bool(self.base_url) != bool(self.model):
            raise ValueError("give both base_url and model, or neither")
        return self
