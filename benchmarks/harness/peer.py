"""mem0 in this process, on the hub's PostgreSQL server and with the hub's embedder, and with no chat model."""

import logging
import os
from importlib import metadata, util
from pathlib import Path
from typing import Any

import psycopg
from psycopg.conninfo import make_conninfo

from benchmarks.harness.spacy_model import hide_spacy, load_spacy_model
from benchmarks.sets import Fact, Turn


class _SameEmbedder:
    """What mem0 calls on an embedder."""

    def __init__(self, embedder: Any) -> None:
        self.embedder = embedder

    def embed(self, text: str, memory_action: str | None = None) -> list[float]:
        return self.embed_batch([text], memory_action)[0]

    def embed_batch(self, texts: list[str], memory_action: str | None = None) -> list[list[float]]:
        return self.embedder.embed(texts, query=memory_action == "search").tolist()


def require_mem0() -> None:
    if not util.find_spec("mem0"):
        raise SystemExit("mem0 is not installed: install the `bench` extra, or pass --alone.")


class Mem0:
    """It recalls best with spaCy's lemmas and entities, and soonest without. Make it inside `running_hub`."""

    def __init__(self, folder: Path, name: str, *, spacy: bool = True) -> None:
        from memories.providers.embedder import get_embedder
        from memoryhub.runtime.home import cache_dir
        from memoryhub.runtime.postgres import database_url

        os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=str(folder / "mem0"))
        logging.getLogger("mem0").setLevel(logging.ERROR)
        with_spacy = spacy and load_spacy_model(cache_dir())
        if not with_spacy:
            hide_spacy()
        from mem0 import Memory

        embedder, database = get_embedder(wait=True), f"mem0_{name.replace('-', '_')}"
        assert embedder, "The default embedder could not be loaded."
        with psycopg.connect(database_url(), autocommit=True) as connection:
            connection.execute(f"DROP DATABASE IF EXISTS {database} WITH (FORCE)")
            connection.execute(f"CREATE DATABASE {database}")
        store = {
            "connection_string": make_conninfo(database_url(), dbname=database),
            "embedding_model_dims": embedder.dimensions,
        }
        # mem0 insists on making both clients. Neither is ever called.
        unused = {"provider": "openai", "config": {"api_key": "unused"}}
        self.memory = Memory.from_config(
            {
                "vector_store": {"provider": "pgvector", "config": store},
                "llm": unused,
                "embedder": unused,
                "history_db_path": str(folder / f"{database}.db"),
            }
        )
        self.memory.embedding_model = _SameEmbedder(embedder)
        self.description = f"mem0ai {metadata.version('mem0ai')}, pgvector, {'with' if with_spacy else 'without'} spaCy"

    def add(self, user: str, item: Turn | Fact) -> None:
        if isinstance(item, Turn):
            labels, text = [item.label], f"{item.name}: {item.text}" if item.name else item.text
        else:
            labels, text = list(item.labels), item.text
        self.memory.add(text, user_id=user, metadata={"labels": labels}, infer=False)

    def search(self, user: str, query: str, top_k: int = 10) -> list[str]:
        """The labels found, best first."""
        found = self.memory.search(query, filters={"user_id": user}, top_k=top_k, threshold=0)["results"]
        return [label for item in found for label in item["metadata"]["labels"]]

    def close(self) -> None:
        self.memory.vector_store.connection_pool.close()
