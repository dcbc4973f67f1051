"""Messages that a chat model has yet to check against the tenant's instructions. No recall or summary holds them."""

from collections.abc import Iterable
from uuid import UUID

from django.db.models.functions import Length

from memories.models import Message
from memories.providers.chat import get_chat_model
from memories.providers.chat.policy import ChatPolicy
from memories.text.sentences import Span
from memories.visibility.rule import Hidden


def unread_spans(message_ids: Iterable[UUID]) -> Hidden:
    """Each such message, whole. A session's own latest turns are still shown to it: the agent has just seen them."""
    ids = list(message_ids)
    model = ids and get_chat_model() and get_chat_model(Message.objects.filter(id__in=ids))
    if not (model and model.irreplaceable):
        return {}
    waiting = Message.objects.filter(id__in=ids, role__in=["user", "assistant", "tool"], extract=True, decisions=None)
    if not (policy := ChatPolicy.current()).instructions:
        waiting = waiting.filter(agent__external_id__in=policy.agent_instructions)
    return {message_id: [Span(0, length)] for message_id, length in waiting.values_list("id", Length("text"))}
