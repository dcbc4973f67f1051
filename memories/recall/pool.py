"""The entries that a recall may score, loaded as arrays with one row each."""

from datetime import datetime
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from memories.recall.loaded import Chunks, Terms
from memories.recall.query import RecallQuery
from memories.recall.reach import Reach, find_reach, is_whole, reach_for
from memories.recall.scan import Part, read_rows, read_whole
from memories.store.access import Caller
from memories.store.blocks import WHOLE_ENTRIES, Space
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


def find_pool(caller: Caller, query: RecallQuery, now: datetime, space: Space | None) -> tuple[Reach, Pool | None]:
    """The query's reach and its pool. Blocks serve only a recall that nothing narrows."""
    if not (space and is_whole(caller, query)):
        reach = find_reach(caller, query, now)
        return reach, load_pool(reach, space.model if space else None)
    subject_id, teams, parts = read_whole(caller.party(query.user_id, query.agent_id).owner, now, space)
    return reach_for(caller, query, now, subject_id, teams), _joined(parts, space.dimensions)


def load_pool(reach: Reach, model: str | None) -> Pool | None:
    return _joined(read_rows(reach, model))


def _joined(parts: list[Part], dimensions: int | None = None) -> Pool | None:
    parts = sorted(parts, key=lambda part: part.ids[:8])
    if not parts:
        return None
    ids = [np.frombuffer(part.ids, ">i8") for part in parts]
    traits, sketches = b"".join(part.traits for part in parts), b"".join(part.sketches or b"" for part in parts)
    pool = Pool(np.concatenate(ids, dtype=np.int64), np.frombuffer(traits, TRAITS), sketches)
    words = [part.words for part in parts if part.words is not None]
    if len(words) == len(parts) and pool.size <= WHOLE_ENTRIES:
        pool.terms = Terms([(pool.rows_of(own), packed) for own, packed in zip(ids, words, strict=True)])
    vectors = [part.vectors for part in parts if part.vectors is not None]
    if len(vectors) == len(parts) and dimensions:
        pool.chunks = Chunks(b"".join(vectors), dimensions)
    return pool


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
