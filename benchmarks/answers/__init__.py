"""End-to-end question answering with the user's own chat model."""
