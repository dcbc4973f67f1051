"""Chooses the current tenant's chat model."""

from django.conf import settings

from memories.providers.chat.client import ChatModel, Endpoint


def get_chat_model() -> ChatModel | None:
    """The installation's model, or None. Only memoryhub's own settings turn one on."""
    if not (settings.MEMORYHUB_LLM_BASE_URL and settings.MEMORYHUB_LLM_MODEL):
        return None
    key = settings.MEMORYHUB_LLM_API_KEY or ""
    return ChatModel(Endpoint(settings.MEMORYHUB_LLM_BASE_URL, settings.MEMORYHUB_LLM_MODEL, key, guarded=False))
