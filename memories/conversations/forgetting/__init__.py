"""Forgetting on request: said in the conversation, or asked for through the API."""
