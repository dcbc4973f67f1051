"""Reads the entries within a reach: from blocks where there are any, and the rest from their rows."""

from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from memories.models.subject import EVERYONE
from memories.recall.packing import note_loose
from memories.recall.reach import Reach
from memories.store import blocks
from memories.store.blocks import Space
from memories.store.traits import TRAITS
from memories.store.vectors import model_key
from tenants.sql import id_array, run_sql

# Past this many loose entries, looking terms up and letting pgvector measure costs less than reading them all.
LOOSE_READ_WHOLE = 200

_JOINED = """
    string_agg(int8send(id), '') AS ids,
    string_agg(uuid_send(coalesce(memory_id, message_id)), '') FILTER (WHERE %(item_ids)s) AS item_ids,
    string_agg(traits, '') AS traits, string_agg(sketches, '') FILTER (WHERE model_key = %(model)s) AS sketches
"""
# Many rows come in parts: one value of several megabytes costs the server half as much again in page faults.
# An xid can be hashed but not sorted, which keeps the planner from sorting every row to make those parts.
_IN_PARTS = "GROUP BY (id >> 10) & 63, (SELECT '0'::xid)"
# One statement, so that the blocks and the gaps between them are of one moment.
_BLOCKS_AND_GAPS = f"""
    WITH block AS (
        SELECT * FROM memories_block
        WHERE audience_id = ANY(%(audiences)s::uuid[]) AND model_key = %(model)s AND ends_at > %(current_at)s
    ), total AS (
        SELECT every(words IS NOT NULL) AND sum(octet_length(words)) <= %(most_words)s AS few_words,
            every(vectors IS NOT NULL) AND sum(octet_length(vectors)) <= %(most_vectors)s AS few_vectors
        FROM block
    ), gap AS (
        SELECT audience_id, lag(last_id, 1, 0::bigint) OVER (PARTITION BY audience_id ORDER BY first_id) AS after,
            first_id AS before
        FROM (
            SELECT audience_id, first_id, last_id FROM block
            UNION ALL SELECT unnest(%(audiences)s::uuid[]), {2**63 - 1}, {2**63 - 1}
        ) edge
    )
    SELECT ids, CASE WHEN %(item_ids)s THEN item_ids END, traits, sketches, NULL::uuid,
        CASE WHEN few_words THEN words END, CASE WHEN few_vectors THEN vectors END
    FROM block, total
    UNION ALL
    SELECT loose.*, gap.audience_id, NULL, NULL FROM gap, LATERAL (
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
    item_ids: bytes | None
    """Read only for a recall that is narrowed."""
    traits: bytes
    sketches: bytes | None
    loose_in: UUID | None = None
    """Their audience, if they could be in a block and are not."""
    words: bytes | None = None
    vectors: bytes | None = None


def read_parts(reach: Reach, now: datetime, space: Space | None) -> list[Part]:
    """All that is current in the reach's audiences, and whatever else it names. With no embedder, no block serves."""
    narrowed = reach.memory_ids is not None or reach.message_ids is not None
    values: dict[str, Any] = {"model": model_key(space.model if space else ""), "item_ids": narrowed}
    parts = []
    # Memories picked from many people's would be a sliver of their audiences.
    if reach.subject_id or reach.audiences == [EVERYONE]:
        record = blocks.vector_record(space.dimensions).itemsize / space.dimensions if space else 0
        limits = {"most_words": 8 * blocks.WHOLE_TERMS, "most_vectors": int(blocks.WHOLE_NUMBERS * record)}
        asked = values | limits | {"audiences": id_array(reach.audiences or ()), "current_at": now}
        parts = [Part(*row) for row in run_sql(_BLOCKS_AND_GAPS, asked, prepare=True)]
    packed, loose = [part for part in parts if not part.loose_in], [part for part in parts if part.loose_in]
    if reach.in_any_state and reach.memory_ids:
        loose += _read_missing(reach.memory_ids, parts, values)
    if not (space and loose):
        return packed + loose
    _ask_for_packing(loose, space)
    return packed + _with_details(loose, packed, space)


def is_among(uuids: bytes, others: bytes) -> NDArray[np.bool_]:
    """For each UUID, whether it is one of the others. They are compared folded to 64 bits."""
    keys, known = (np.bitwise_xor(*np.frombuffer(each, np.uint64).reshape(-1, 2).T) for each in (uuids, others))
    found = np.zeros(len(keys), bool)
    if len(known):
        order, known = np.argsort(keys), np.sort(known)  # looking keys up in order is several times quicker
        found[order] = known.take(known.searchsorted(keys[order]), mode="clip") == keys[order]
    return found


def _read_missing(memory_ids: bytes, parts: list[Part], values: dict[str, Any]) -> list[Part]:
    absent = ~is_among(memory_ids, b"".join(part.item_ids or b"" for part in parts))
    if not absent.any():
        return []
    missing = np.frombuffer(memory_ids, "V16")[absent].tobytes().hex(",", 16)
    statement = f"SELECT {_JOINED} FROM memories_entry WHERE memory_id = ANY(%(missing)s::uuid[]) {_IN_PARTS}"
    return [Part(*row) for row in run_sql(statement, values | {"missing": "{" + missing + "}"})]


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
    item_ids = np.frombuffer(b"".join(part.item_ids or b"" for part in loose), "V16")
    sketches = b"".join(part.sketches or b"" for part in loose)
    part = Part(
        ids[order].tobytes(), item_ids[order].tobytes() if len(item_ids) else None, traits[order].tobytes(), sketches
    )
    words, vectors = all(each.words is not None for each in packed), all(each.vectors is not None for each in packed)
    words &= int(traits["length"].sum()) <= blocks.WHOLE_TERMS // 10
    vectors &= len(part.sketches or b"") <= LOOSE_READ_WHOLE * blocks.sketch_bytes(space.dimensions)
    if not (words or vectors):
        return [part]
    found = blocks.read_details(ids[order].astype(np.int64), space, words=words, vectors=vectors)
    return [replace(part, words=found[0], vectors=found[1])]
