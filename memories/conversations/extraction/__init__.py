"""Turns messages into memories: extraction by rules or a chat model, then reconciliation with what is known."""
