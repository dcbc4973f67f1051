"""The soak run: tenants keep working while processes are killed and the chat model misbehaves."""
