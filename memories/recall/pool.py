"""The entries that a recall may score, loaded as arrays with one row each."""

from datetime import datetime
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from memories.recall.loaded import Chunks, Terms
from memories.recall.reach import Reach
from memories.recall.scan import Part, is_among, read_parts
from memories.store.blocks import WHOLE_ENTRIES, Space, sketch_bytes, vector_record
from memories.store.traits import POSITION_BITS, TRAITS, Flag
from memories.store.vectors import Floats

Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]
_ZERO = np.zeros(1, np.float32)


class Pool:
    """Rows are in the order of their entries' ids. Where there is no such row, a link holds `size`."""

    # A small pool may come with these. Without them, the database is asked.
    terms: Terms | None = None
    chunks: Chunks | None = None

    def __init__(self, ids: NDArray[np.int64], traits: NDArray[np.void], sketches: bytes) -> None:
        if (ids[1:] < ids[:-1]).any():
            order = np.argsort(ids, kind="stable")
            ids, traits = ids[order], traits.take(order)
        self.ids, self.traits, self.sketches, self.size = ids, traits, sketches, len(ids)
        self.flags = np.ascontiguousarray(self.traits["flags"])
        self.length = self.traits["length"].astype(np.float32)
        self.day = np.ascontiguousarray(self.traits["day"])
        self.speaker = np.ascontiguousarray(self.traits["speaker"])
        self.previous, self.following, self.session = _link(np.ascontiguousarray(self.traits["place"]))

    def rows_of(self, entry_ids: NDArray[np.int64]) -> Rows:
        if np.array_equal(entry_ids, self.ids):
            return np.arange(self.size)
        rows = np.searchsorted(self.ids, entry_ids)
        rows[self.ids.take(rows, mode="clip") != entry_ids] = self.size
        return rows

    def own_records(self, packed: bytes, size: int) -> bytes:
        """Of records that each start with an entry's id, those of this pool's entries."""
        records = np.frombuffer(packed, [("entry", "<i8"), ("rest", f"V{size - 8}")])
        return records.compress(self.rows_of(records["entry"]) < self.size).tobytes()

    def has(self, flag: Flag) -> Mask:
        return self.flags & int(flag) != 0

    def before(self, values: NDArray[np.generic]) -> Floats:
        """For each message, the value of the one before it in its session, or 0."""
        return np.concatenate((values, _ZERO), dtype=np.float32).take(self.previous[:-1])

    def after(self, values: NDArray[np.generic]) -> Floats:
        return np.concatenate((values, _ZERO), dtype=np.float32).take(self.following[:-1])

    def around(self, rows: Rows) -> Rows:
        """These rows and those within two turns of each, as five rows of the result."""
        before, after = self.previous[rows], self.following[rows]
        return np.array([rows, before, after, self.previous[before], self.following[after]])

    def best_in_session(self, values: Floats) -> Floats:
        best = np.full(self.session.max() + 1, -np.inf, np.float32)
        np.maximum.at(best, self.session, values)
        return best[self.session]

    @cached_property
    def is_turn(self) -> Mask:
        """Messages in a dialogue, which are read with their neighbours. All else is a statement that stands alone."""
        voice = np.append(self.speaker.astype(np.int64) << 16 | self.flags & int(Flag.ASSISTANT | Flag.TOOL), -1)
        earlier = voice[self.previous[:-1]]
        changes = (earlier != voice[:-1]) & (earlier >= 0)
        return (np.bincount(self.session, changes) > 0)[self.session] & ~self.has(Flag.MEMORY)

    @cached_property
    def source(self) -> Rows:
        """For a memory, the row of the message that it was drawn from."""
        sources, rows = self.traits["source"], np.full(self.size, self.size)
        drawn = np.flatnonzero(sources)
        rows[drawn] = self.rows_of(sources[drawn])
        return rows


def load_pool(reach: Reach, now: datetime, space: Space | None) -> Pool | None:
    """Every recall reads its audiences alike. Filters then choose among the rows."""
    parts = sorted(read_parts(reach, now, space), key=lambda part: part.ids[:8])
    ids = np.frombuffer(b"".join(part.ids for part in parts), ">i8").astype(np.int64)
    traits = np.frombuffer(b"".join(part.traits for part in parts), TRAITS)
    sketches = b"".join(part.sketches or b"" for part in parts)
    wanted = _wanted(reach, parts, traits)
    if not wanted.any():
        return None
    if wanted.all():
        pool = Pool(ids, traits, sketches)
    else:
        pool = Pool(ids[wanted], traits.compress(wanted), b"")
        pool.sketches = pool.own_records(sketches, sketch_bytes(space.dimensions)) if space else b""
    words = [part.words for part in parts if part.words is not None]
    if len(words) == len(parts) and pool.size <= WHOLE_ENTRIES:
        rows = [pool.rows_of(np.frombuffer(part.ids, ">i8")) for part in parts]
        pool.terms = Terms(list(zip(rows, words, strict=True)), pool.size)
    vectors = [part.vectors for part in parts if part.vectors is not None]
    if len(vectors) == len(parts) and space:
        packed, record = b"".join(vectors), vector_record(space.dimensions)
        own = packed if wanted.all() else pool.own_records(packed, record.itemsize)
        pool.chunks = Chunks(np.frombuffer(own, record))
    return pool


def _wanted(reach: Reach, parts: list[Part], traits: NDArray[np.void]) -> Mask:
    if reach.memory_ids is None and reach.message_ids is None:
        return np.ones(len(traits), bool)
    named = (reach.memory_ids or b"") + (reach.message_ids or b"")
    whole_kind = np.where(traits["flags"] & int(Flag.MEMORY), reach.memory_ids is None, reach.message_ids is None)
    return whole_kind | is_among(b"".join(part.item_ids or b"" for part in parts), named)


def _link(places: NDArray[np.uint64]) -> tuple[Rows, Rows, Rows]:
    """Each row's previous and following message, and a number for its session. Memories share session 0."""
    size = len(places)
    messages = np.flatnonzero(places)
    order = messages[np.argsort(places[messages])]
    sessions = places[order] >> POSITION_BITS
    same = sessions[1:] == sessions[:-1]
    previous, following, session = np.full(size + 1, size), np.full(size + 1, size), np.zeros(size, np.intp)
    previous[order[1:]] = np.where(same, order[:-1], size)
    following[order[:-1]] = np.where(same, order[1:], size)
    session[order[:1]] = 1
    session[order[1:]] = np.cumsum(~same) + 1
    return previous, following, session
