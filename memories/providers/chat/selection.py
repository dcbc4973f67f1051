"""Chooses the current tenant's chat model, and tries it out."""

import time
from dataclasses import dataclass, replace

from django.conf import settings
from django.db.models import QuerySet
from pydantic import BaseModel

from memories.models import Message
from memories.providers.chat.client import ChatModel
from memories.providers.chat.errors import ChatError
from memories.providers.chat.policy import ChatPolicy
from memories.providers.chat.usage import TenantMeter
from memories.providers.endpoint import Endpoint

TRIAL_TIMEOUT = 15.0


def get_chat_model(reading: QuerySet[Message] | None = None) -> ChatModel | None:
    """The tenant's own model, else the installation's, else None. Only memoryhub's own settings turn one on.

    It has the tenant's instructions, and those of the agents whose messages it is `reading`.
    """
    policy = ChatPolicy.current()
    endpoint = installation_endpoint()
    # An address and its key go together: the installation's key is never sent to a tenant's address.
    if policy.base_url:
        endpoint = Endpoint(policy.base_url, policy.model, policy.api_key, extra_body=policy.extra_body)
    if endpoint is None or not policy.enabled:
        return None
    gather = policy.gather_seconds
    own = policy.agent_instructions
    agents = set(reading.values_list("agent__external_id", flat=True)) if own and reading is not None else set()
    instructions = "\n".join(filter(None, [policy.instructions, *(own[name] for name in own if name in agents)]))
    return ChatModel(
        endpoint,
        instructions,
        settings.MEMORYHUB_LLM_TIMEOUT,
        TenantMeter(policy.daily_token_cap, monthly_token_cap(policy)),
        irreplaceable=bool(instructions) and not policy.learn_without_instructions,
        gather_seconds=settings.MEMORYHUB_LLM_GATHER_SECONDS if gather is None else gather,
    )


def monthly_token_cap(policy: ChatPolicy) -> int | None:
    """The tenant's own cap, or the operator's if that is lower and the model is the installation's."""
    operators = None if policy.base_url else settings.MEMORYHUB_LLM_MONTHLY_TOKEN_CAP or None
    return min((cap for cap in (policy.monthly_token_cap, operators) if cap is not None), default=None)


def installation_endpoint() -> Endpoint | None:
    url, model = settings.MEMORYHUB_LLM_BASE_URL, settings.MEMORYHUB_LLM_MODEL
    key, extra_body = settings.MEMORYHUB_LLM_API_KEY, settings.MEMORYHUB_LLM_EXTRA_BODY
    return Endpoint(url, model, key, guarded=False, extra_body=extra_body) if url and model else None


@dataclass(frozen=True)
class Trial:
    """How a test call went. `code` is `ok`, `no_model` or a `ChatError`'s."""

    code: str
    detail: str
    model: str = ""
    milliseconds: int = 0

    @property
    def ok(self) -> bool:
        return self.code == "ok"


class Greeting(BaseModel):
    greeting: str


def try_chat_model() -> Trial:
    """Make one small call with the saved settings, sending none of the tenant's data."""
    model = get_chat_model()
    if model is None:
        return Trial("no_model", "No chat model is set, so the local judges extract, and rules summarise.")
    started = time.monotonic()
    try:
        replace(model, timeout=TRIAL_TIMEOUT).ask([{"role": "user", "content": "Say hello."}], Greeting)
        code, detail = "ok", "The chat model answered."
    except ChatError as error:
        code, detail = error.code, str(error)
    return Trial(code, detail, model.name, round((time.monotonic() - started) * 1000))
