"""A tenant's own chat model, and its say over the installation's."""

from typing import Annotated, ClassVar, Self

from pydantic import Field, StringConstraints, field_validator, model_validator

from tenants.outbound import OutboundRefused, parse_url
from tenants.policies import Section

Trimmed = Annotated[str, StringConstraints(strip_whitespace=True)]


class ChatPolicy(Section):
    section: ClassVar[str] = "chat_model"
    secrets: ClassVar[tuple[str, ...]] = ("api_key",)

    enabled: bool = Field(True, description="Off keeps this tenant's text from every chat model.")
    base_url: Trimmed = Field("", description="An OpenAI-compatible endpoint. Empty uses the installation's model.")
    model: Trimmed = Field("", max_length=200)
    api_key: Trimmed = Field("", max_length=4000, pattern=r"^[!-~]*$")
    instructions: Trimmed = Field("", max_length=4000, description="Added to the extraction and summary prompts.")
    daily_token_cap: int | None = Field(None, ge=0, description="Tokens a day, in the tenant's time zone.")

    @field_validator("base_url")
    @classmethod
    def _is_http(cls, url: str) -> str:
        try:
            if url and parse_url(url).query:
                raise ValueError("the URL must not have a query string")
        except OutboundRefused as refusal:
            raise ValueError(str(refusal).rstrip(".")) from None
        return url

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if bool(self.base_url) != bool(self.model):
            raise ValueError("give both base_url and model, or neither")
        return self
