"""Reads the entries within a reach: from blocks where there are any, and the rest from their rows."""

from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime
from uuid import UUID

import numpy as np

from memories.models.subject import EVERYONE
from memories.recall.packing import note_loose
from memories.recall.reach import Reach, audiences_sql
from memories.store import blocks, subjects
from memories.store.blocks import Space
from memories.store.sql import run_sql
from memories.store.traits import TRAITS
from memories.store.vectors import model_key

# Past this many loose entries, looking terms up and letting pgvector measure costs less than reading them all.
LOOSE_READ_WHOLE = 200

_JOINED = """
    string_agg(int8send(id), '') AS ids, string_agg(traits, '') AS traits,
    string_agg(sketches, '') FILTER (WHERE model_key = %(model)s) AS sketches
"""
# Many rows come in parts: one value of several megabytes costs the server half as much again in page faults.
# An xid can be hashed but not sorted, which keeps the planner from sorting every row to make those parts.
_IN_PARTS = "GROUP BY (id >> 10) & 63, (SELECT '0'::xid)"
# One statement, so that the blocks and the gaps between them are of one moment. It follows a `party`.
_BLOCKS_AND_GAPS = f"""
    reach AS (
        SELECT (SELECT id || teams FROM party) || '{EVERYONE}'::uuid AS audiences
    ), block AS (
        SELECT * FROM memories_block
        WHERE audience_id = ANY((SELECT audiences FROM reach)::uuid[])
            AND model_key = %(model)s AND ends_at > %(current_at)s
    ), total AS (
        SELECT every(words IS NOT NULL) AND sum(octet_length(words)) <= %(most_words)s AS few_words,
            every(vectors IS NOT NULL) AND sum(octet_length(vectors)) <= %(most_vectors)s AS few_vectors
        FROM block
    ), gap AS (
        SELECT audience_id, lag(last_id, 1, 0::bigint) OVER (PARTITION BY audience_id ORDER BY first_id) AS after,
            first_id AS before
        FROM (
            SELECT audience_id, first_id, last_id FROM block
            UNION ALL SELECT unnest(audiences), {2**63 - 1}, {2**63 - 1} FROM reach
        ) edge
    )
    SELECT NULL::uuid[], ids, traits, sketches, NULL::uuid,
        CASE WHEN few_words THEN words END, CASE WHEN few_vectors THEN vectors END
    FROM block, total
    UNION ALL
    SELECT id || teams, NULL, NULL, NULL, NULL, NULL, NULL FROM party
    UNION ALL
    SELECT NULL, loose.*, gap.audience_id, NULL, NULL FROM gap, LATERAL (
        SELECT {_JOINED} FROM memories_entry
        WHERE audience_id = gap.audience_id AND id + 0 > gap.after AND id + 0 < gap.before
            AND current_until > %(current_at)s
        {_IN_PARTS}
    ) loose
"""


@dataclass(frozen=True)
class Part:
    """Some entries, in the formats of a block. Only a part that has `words` is sure to be in the order of ids."""

    ids: bytes
    traits: bytes
    sketches: bytes | None
    loose_in: UUID | None = None
    """Their audience, if they could be in a block and are not."""
    words: bytes | None = None
    vectors: bytes | None = None


def read_rows(reach: Reach, model: str | None) -> list[Part]:
    statement = f"SELECT {_JOINED} FROM memories_entry WHERE {reach.condition} {_IN_PARTS}"
    values = reach.values | {"model": model_key(model or "")}
    return [Part(*row) for row in run_sql(statement, values, prepare=not reach.narrowing)]


def read_whole(owner: subjects.Ref, now: datetime, space: Space) -> tuple[UUID | None, list[UUID], list[Part]]:
    """What `find_audiences` gives, and in the same trip all that is current for the owner, those teams and everyone."""
    party, values = audiences_sql(owner)
    most_vectors = blocks.WHOLE_NUMBERS // space.dimensions * blocks.vector_record(space.dimensions).itemsize
    values |= {"model": model_key(space.model), "current_at": now}
    values |= {"most_words": 8 * blocks.WHOLE_TERMS, "most_vectors": most_vectors}
    rows = run_sql(f"WITH party AS ({party}), {_BLOCKS_AND_GAPS}", values, prepare=True)
    own: list[UUID] = next((row[0] for row in rows if row[0]), [])
    parts = [Part(*row[1:]) for row in rows if not row[0]]
    packed, loose = [part for part in parts if not part.loose_in], [part for part in parts if part.loose_in]
    _ask_for_packing(loose, space)
    return own[0] if own else None, own[1:], packed + _with_details(loose, packed, space) if loose else packed


def _ask_for_packing(loose: list[Part], space: Space) -> None:
    sizes: Counter[UUID] = Counter()
    for part in loose:
        if part.loose_in and part.sketches:
            sizes[part.loose_in] += len(part.sketches) // blocks.sketch_bytes(space.dimensions)
    for audience_id, size in sizes.items():
        note_loose(audience_id, size, space)


def _with_details(loose: list[Part], packed: list[Part], space: Space) -> list[Part]:
    """A few loose entries as one part, with the `words` and `vectors` that the blocks beside them came with."""
    if sum(len(part.ids) for part in loose) > 8 * LOOSE_READ_WHOLE:
        return loose
    ids = np.frombuffer(b"".join(part.ids for part in loose), ">i8")
    traits, order = np.frombuffer(b"".join(part.traits for part in loose), TRAITS), np.argsort(ids)
    part = Part(ids[order].tobytes(), traits[order].tobytes(), b"".join(part.sketches or b"" for part in loose))
    words, vectors = all(each.words is not None for each in packed), all(each.vectors is not None for each in packed)
    words &= int(traits["length"].sum()) <= blocks.WHOLE_TERMS // 10
    vectors &= len(part.sketches or b"") <= LOOSE_READ_WHOLE * blocks.sketch_bytes(space.dimensions)
    if not (words or vectors):
        return [part]
    found = blocks.read_details(ids[order].astype(np.int64), space, words=words, vectors=vectors)
    return [replace(part, words=found[0], vectors=found[1])]
