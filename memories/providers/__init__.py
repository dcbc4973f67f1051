"""Models that memoryhub calls: embedder, reranker and chat model."""
