"""What the recall benchmarks share: a running server, a light client, mem0 beside it, and reporting."""
