"""The optional chat model: any OpenAI-compatible endpoint, set for the installation or by a tenant."""

from memories.providers.chat.client import ChatModel
from memories.providers.chat.errors import ChatError
from memories.providers.chat.selection import get_chat_model, try_chat_model
from memories.providers.endpoint import Endpoint
