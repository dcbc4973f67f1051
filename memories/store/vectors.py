"""Embedding texts, and keeping their vectors with the model that made them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from django.db import connection
from numpy.typing import NDArray

from memories.providers.embedder import EmbedderUnavailable, get_embedder
from memories.store.sql import id_array, run_sql
from memories.store.traits import hash64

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
            "vectors": "{" + ",".join(literal for _, _, literal in chunks) + "}",
            "keys": id_array(model_key(made.model) for made in vectors.values()),
            "sketches": [_sketches(entry, made.rows) for entry, made in vectors.items()],
        },
    )


def load_vectors(entry_ids: Sequence[int], model: str, dimensions: int) -> tuple[NDArray[np.int64], Floats]:
    """The chunks that `model` made of these entries: each one's entry, and its vector."""
    [(entries, packed)] = run_sql(
        """
        SELECT string_agg(int8send(entry_id), ''), string_agg(halfvec_send(vector), '') FROM memories_chunk
        WHERE entry_id = ANY(%s::bigint[]) AND model = %s AND vector_dims(vector) = %s
        """,
        [id_array(entry_ids), model, dimensions],
    )
    # pgvector sends two 16-bit words of header before each vector.
    halves = np.frombuffer(packed or b"", ">u2").reshape(-1, dimensions + 2)[:, 2:]
    return np.frombuffer(entries or b"", ">i8").astype(np.int64), _widen(halves)


def _widen(halves: NDArray[np.uint16]) -> Floats:
    """Finite half floats to single ones by moving their bits, at a fraction of the cost of `astype`."""
    bits = halves.view(">i2").astype(np.int32)
    bits <<= 13
    bits &= np.int32(-0x70002000)
    floats = bits.view(np.float32)
    floats *= np.float32(2.0**112)
    return floats


def _halfvec(row: Floats) -> str:
    return '"[' + ("%.5f," * len(row) % tuple(row.tolist()))[:-1] + ']"'


def _sketches(entry: int, rows: Floats) -> bytes:
    return np.column_stack([np.full(len(rows), entry, "<u8"), signs(rows > rows.mean(axis=1, keepdims=True))]).tobytes()
