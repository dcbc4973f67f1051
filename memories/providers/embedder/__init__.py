"""Turns text into vectors, with a local ONNX model or an OpenAI-compatible endpoint."""

from memories.providers.embedder.base import DEFAULT_MODEL, Embedder, EmbedderUnavailable
from memories.providers.embedder.current import (
    EmbedderStatus,
    embedder_status,
    fetch_model,
    get_embedder,
    loaded_embedder,
    start_loading,
)
