"""Turns messages into memories: extraction by the judges or a chat model, then reconciliation with what is known."""

from memories.conversations.extraction.pipeline import extract_messages
from memories.conversations.extraction.reading import read_messages
