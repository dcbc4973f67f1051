"""Finds the few memories and messages that matter to a query."""
