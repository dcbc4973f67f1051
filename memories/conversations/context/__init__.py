"""A ready-made context for the agent's next turn."""

from memories.conversations.context.build import ContextRequest, build_context
from memories.conversations.context.layout import Context
