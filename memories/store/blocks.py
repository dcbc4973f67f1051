"""Packs an audience's entries into blocks, which load many times sooner than their rows do."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from uuid import UUID

import numpy as np
from django.db import transaction
from django.utils import timezone
from numpy.typing import NDArray

from memories.models.index import Block
from memories.store.traits import TRAITS
from memories.store.vectors import Floats, model_key, sent_vector
from tenants.sql import id_array, run_sql

BLOCK_ENTRIES = 2048
# An audience is worth packing once it has this many loose vectors.
PACK_FROM = 32
# Up to these sizes a pool's vectors and terms are read whole: about 1,500 vectors of the default model.
WHOLE_NUMBERS, WHOLE_TERMS = 600_000, 50_000
WHOLE_ENTRIES = 4095

# These are stored formats, but a migration that changes them need only empty the table.
# `ids`, `traits` and `sketches` are those of the entries, joined in the order of ids; an id is a big-endian int64.
# `item_ids` has the UUID of each entry's memory or message, in the same order. Filters are matched against it.
# `words` is a sorted array of little-endian uint64: the top of a term's hash, the entry's place in `ids`, and a count.
TERM_SHIFT, PLACE_SHIFT, FIELD = 24, 12, 4095
Words = NDArray[np.uint64]


@cache
def vector_record(dimensions: int) -> np.dtype[np.void]:
    """`vectors` has one of these for each chunk. Rounding to a byte moves a cosine by about 0.0004."""
    return np.dtype([("entry", "<i8"), ("scale", "<f4"), ("values", "i1", (dimensions,))])


def term_keys(hashes: NDArray[np.int64]) -> Words:
    """What `words` has of these terms' hashes, with nothing in the lower fields."""
    return hashes.astype(np.uint64) & ~np.uint64((1 << TERM_SHIFT) - 1)


def sketch_bytes(dimensions: int) -> int:
    return 8 + 8 * -(-dimensions // 64)


@dataclass(frozen=True)
class Space:
    """The embedder that vectors must come from."""

    model: str
    dimensions: int


@dataclass(frozen=True)
class _Piece:
    """A block, or an entry that is in none."""

    first_id: int
    last_id: int
    size: int
    loose: bool
    movable: bool


def pack(audience_id: UUID, space: Space, *, if_due: bool = False) -> int:
    """Put the audience's embedded entries into blocks, outside any transaction, and give the number of blocks made.

    It gives way to writers: what they are changing stays loose until the next time.
    """
    pieces = _pieces(audience_id, space)
    if if_due and sum(piece.loose and piece.movable for piece in pieces) < PACK_FROM:
        return 0
    whole = sum(piece.size for piece in pieces) <= min(WHOLE_NUMBERS // space.dimensions, WHOLE_ENTRIES)
    return sum(_pack_range(audience_id, first, last, space, whole) for first, last in _ranges(pieces))


def read_details(
    ids: NDArray[np.int64], space: Space, *, words: bool = True, vectors: bool = True
) -> tuple[bytes | None, bytes | None]:
    """The `words` and `vectors` of these entries, whose ids are in order, from their own rows."""
    [(postings, chunks)] = run_sql(
        """
        SELECT (
            SELECT string_agg(int8send(term) || int8send(entry_id * 32768 + count), '') FROM memories_posting
            WHERE %(words)s AND entry_id = ANY(%(ids)s::bigint[])
        ), (
            SELECT string_agg(int8send(entry_id) || halfvec_send(vector), '') FROM memories_chunk
            WHERE %(vectors)s AND entry_id = ANY(%(ids)s::bigint[])
                AND model = %(model)s AND vector_dims(vector) = %(dimensions)s
        )
        """,
        {"ids": id_array(ids.tolist()), "words": words, "vectors": vectors} | vars(space),
    )
    return (
        _words(ids, postings or b"") if words else None,
        _vectors(chunks or b"", space.dimensions) if vectors else None,
    )


def _pieces(audience_id: UUID, space: Space) -> list[_Piece]:
    """In the order of ids. A block that is half full stays as it is, and none holds an entry with no vectors."""
    mine = {"audience": audience_id, "model": model_key(space.model), "now": timezone.now()}
    blocks = run_sql(
        """
        SELECT first_id, last_id, octet_length(ids) / 8 FROM memories_block
        WHERE audience_id = %(audience)s AND model_key = %(model)s AND ends_at > %(now)s ORDER BY first_id
        """,
        mine,
    )
    pieces = [_Piece(first, last, size, False, 2 * size < BLOCK_ENTRIES) for first, last, size in blocks]
    entries = run_sql(
        """
        SELECT id, model_key IS NOT DISTINCT FROM %(model)s
        FROM unnest(%(afters)s::bigint[], %(befores)s::bigint[]) AS gap (after, before), LATERAL (
            SELECT id, model_key FROM memories_entry
            WHERE audience_id = %(audience)s AND id + 0 > gap.after AND id + 0 < gap.before AND current_until > %(now)s
            OFFSET 0
        ) loose
        """,
        mine
        | {"afters": id_array([0, *(piece.last_id for piece in pieces)])}
        | {"befores": id_array([*(piece.first_id for piece in pieces), 2**63 - 1])},
    )
    pieces += [_Piece(entry_id, entry_id, 1, True, embedded) for entry_id, embedded in entries]
    return sorted(pieces, key=lambda piece: piece.first_id)


def _ranges(pieces: Sequence[_Piece]) -> Iterator[tuple[int, int]]:
    for movable, run in groupby(pieces, lambda piece: piece.movable):
        groups: list[list[_Piece]] = []
        size = BLOCK_ENTRIES
        for piece in run if movable else ():
            if size + piece.size > BLOCK_ENTRIES:
                groups.append([])
                size = 0
            groups[-1].append(piece)
            size += piece.size
        yield from ((group[0].first_id, group[-1].last_id) for group in groups if len(group) > 1 or group[0].loose)


def _pack_range(audience_id: UUID, first_id: int, last_id: int, space: Space, whole: bool) -> bool:
    where = {"audience_id": audience_id, "first_id": first_id, "last_id": last_id, "model_key": model_key(space.model)}
    with transaction.atomic():
        # Writers wait for this transaction, so it waits for nobody.
        [(locked, _)] = run_sql(
            "SELECT pg_try_advisory_xact_lock(memories_block_lock(%s)), set_config('lock_timeout', '100ms', true)",
            [audience_id],
        )
        if not locked:
            return False
        [(embedded, ends_at, ids, item_ids, traits, sketches)] = run_sql(
            """
            SELECT every(model_key IS NOT DISTINCT FROM %(model_key)s), min(current_until),
                string_agg(int8send(id), '' ORDER BY id),
                string_agg(uuid_send(coalesce(memory_id, message_id)), '' ORDER BY id),
                string_agg(traits, '' ORDER BY id), string_agg(sketches, '' ORDER BY id)
            FROM memories_entry WHERE audience_id = %(audience_id)s AND id + 0 BETWEEN %(first_id)s AND %(last_id)s
                AND current_until > %(now)s
            """,
            where | {"now": timezone.now()},
        )
        if not embedded:
            return False
        words, vectors = _details_to_keep(ids, traits, sketches, space) if whole else (None, None)
        Block.objects.filter(audience_id=audience_id, last_id__gte=first_id, first_id__lte=last_id).delete()
        run_sql(
            """
            INSERT INTO memories_block
                (audience_id, first_id, last_id, model_key, ends_at, ids, item_ids, traits, sketches, words, vectors)
            VALUES (%s, %s, %s, %s, %s, %b, %b, %b, %b, %b, %b)
            """,
            [*where.values(), ends_at, ids, item_ids, traits, sketches, words, vectors],
        )
    return True


def _details_to_keep(ids: bytes, traits: bytes, sketches: bytes, space: Space) -> tuple[bytes | None, bytes | None]:
    entry_ids = np.frombuffer(ids, ">i8").astype(np.int64)
    few_terms = len(entry_ids) <= WHOLE_ENTRIES and int(np.frombuffer(traits, TRAITS)["length"].sum()) <= WHOLE_TERMS
    few_numbers = len(sketches) // sketch_bytes(space.dimensions) * space.dimensions <= WHOLE_NUMBERS
    return read_details(entry_ids, space, words=few_terms, vectors=few_numbers)


def _words(ids: NDArray[np.int64], postings: bytes) -> bytes:
    hashes, packed = np.frombuffer(postings, ">i8").astype(np.int64).reshape(-1, 2).T
    lower = np.searchsorted(ids, packed >> 15) << PLACE_SHIFT | np.minimum(packed & 32767, FIELD)
    return np.sort(term_keys(hashes) | lower.astype(np.uint64)).astype("<u8").tobytes()


def _vectors(chunks: bytes, dimensions: int) -> bytes:
    sent = np.frombuffer(chunks, sent_vector(dimensions))
    values: Floats = sent["values"].astype(np.float32)
    records = np.empty(len(sent), vector_record(dimensions))
    records["entry"] = sent["entry"]
    records["scale"] = np.maximum(np.abs(values).max(axis=1), 1e-9) / 127
    records["values"] = np.rint(values / records["scale"][:, None])
    return records.tobytes()
