"""/ws/events: a tenant's changes as they commit. Only ids and enums are sent."""
