"""Embedding texts, and keeping their vectors with the model that made them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db import connection
from numpy.typing import NDArray

from memories.providers.embedder import EmbedderUnavailable, get_embedder
from memories.store.traits import hash64
from tenants.sql import id_array, run_sql

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Vectors:
    """One unit row for each chunk of a text."""

    model: str
    rows: Floats


def embed_texts(texts: Sequence[str]) -> list[Vectors | None]:
    """Each text's vectors. Inside a transaction, or with no embedder, all are None and the backlog job makes them."""
    if not connection.in_atomic_block:
        try:
            return list(embed_or_fail(texts))
        except EmbedderUnavailable:
            pass
    return [None] * len(texts)


def embed_or_fail(texts: Sequence[str]) -> list[Vectors]:
    if not texts:
        return []
    embedder = get_embedder()
    if embedder is None:
        raise EmbedderUnavailable("No embedder is loaded.")
    pieces = {text: embedder.split(text) or [text] for text in texts}
    distinct = list(dict.fromkeys(piece for chunks in pieces.values() for piece in chunks))
    rows = dict(zip(distinct, embedder.embed(distinct), strict=True))
    return [Vectors(embedder.model_id, np.stack([rows[piece] for piece in pieces[text]])) for text in texts]


def model_key(model: str) -> int:
    return hash64(model)


def signs(rows: NDArray[np.bool_]) -> NDArray[np.uint64]:
    """Rows of booleans as whole 64-bit words."""
    bits = np.packbits(rows, axis=1)
    return np.pad(bits, ((0, 0), (0, -bits.shape[1] % 8))).view("<u8")


def save_vectors(vectors: Mapping[int, Vectors]) -> None:
    """Replace the vectors of these entries, which the caller's transaction has written or locked."""
    if not vectors:
        return
    chunks = [(entry, made.model, _halfvec(row)) for entry, made in vectors.items() for row in made.rows]
    run_sql(
        """
        WITH old AS (DELETE FROM memories_chunk WHERE entry_id = ANY(%(ids)s::bigint[])),
        new AS (
            INSERT INTO memories_chunk (entry_id, model, vector)
            SELECT * FROM unnest(%(entries)s::bigint[], %(models)b::text[], %(vectors)s::halfvec[])
        )
        UPDATE memories_entry SET model_key = made.model_key, sketches = made.sketches
        FROM unnest(%(ids)s::bigint[], %(keys)s::bigint[], %(sketches)b::bytea[]) AS made (id, model_key, sketches)
        WHERE memories_entry.id = made.id
        """,
        {
            "ids": id_array(vectors),
            "entries": id_array(entry for entry, _, _ in chunks),
            "models": [model for _, model, _ in chunks],
            "vectors": id_array(f'"{literal}"' for _, _, literal in chunks),
            "keys": id_array(model_key(made.model) for made in vectors.values()),
            "sketches": [_sketches(entry, made.rows) for entry, made in vectors.items()],
        },
    )


def read_vectors(entry_ids: Sequence[int], model: str, dimensions: int) -> NDArray[np.void]:
    """The `entry` and the `values` of each chunk that `model` made of these entries."""
    [(packed,)] = run_sql(
        """
        SELECT string_agg(int8send(entry_id) || halfvec_send(vector), '') FROM memories_chunk
        WHERE entry_id = ANY(%s::bigint[]) AND model = %s AND vector_dims(vector) = %s
        """,
        [id_array(entry_ids), model, dimensions],
    )
    return np.frombuffer(packed or b"", sent_vector(dimensions))


def sent_vector(dimensions: int) -> np.dtype[np.void]:
    """An entry's id, and then a `halfvec` as PostgreSQL sends it."""
    return np.dtype([("entry", ">i8"), ("header", "V4"), ("values", ">f2", (dimensions,))])


def _halfvec(row: Floats) -> str:
    """Several times quicker than pgvector's own formatting, and as exact as a half float is."""
    return "[" + ("%.5f," * len(row) % tuple(row.tolist()))[:-1] + "]"


def _sketches(entry: int, rows: Floats) -> bytes:
    return np.column_stack([np.full(len(rows), entry, "<u8"), signs(rows > rows.mean(axis=1, keepdims=True))]).tobytes()


def keep_vectors_inline(**_: Any) -> None:
    """Run after a schema's migrations. Past about 1,000 dimensions, a vector would otherwise cost two lookups."""
    moved_out = run_sql(
        """
        SELECT 1 FROM pg_attribute JOIN pg_class ON pg_class.oid = attrelid
        WHERE relnamespace = current_schema()::regnamespace AND relname = 'memories_chunk'
            AND attname = 'vector' AND attstorage <> 'm'
        """
    )
    if moved_out:
        with connection.cursor() as cursor:  # Django's own, whose statements `tenants.schemas` records
            cursor.execute("ALTER TABLE memories_chunk ALTER COLUMN vector SET STORAGE MAIN")
