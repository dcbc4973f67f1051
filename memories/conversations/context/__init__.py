"""A ready-made context for the agent's next turn."""
