"""Turns messages into memories: extraction by rules or a chat model, then reconciliation with what is known."""

from memories.conversations.extraction.pipeline import extract_messages

__all__ = ["extract_messages"]
