"""Finds the memories that new statements may bear on, by meaning and by words, without loading all that a user has."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from uuid import UUID

import numpy as np

from memories.conversations.extraction.known import ASSISTANT, Arrival, Known, Pool, as_known
from memories.models import Status
from memories.store.fields import fingerprint
from memories.store.traits import hash64
from memories.store.vectors import model_key, read_vectors, signs
from memories.text.tokens import terms
from tenants.sql import id_array, run_sql

# Meaning is looked for among this many of the latest memories. Rare words and equal wording are found in any.
SCANNED = 20_000
BY_SKETCH, BY_WORDS, RECENT, CLOSEST = 24, 6, 3, 8
# A word that more of the owner's memories and messages hold than this says little.
RARE = 16
WORDS_WEIGHT = 0.3
READ_CHARACTERS = 600


@dataclass(frozen=True)
class Neighbour:
    known: Known
    # The cosine of their vectors, and more for rare words that they share.
    likeness: float


@dataclass(frozen=True)
class Neighbourhood:
    """What lies near one arrival, nearest first: stored memories, and arrivals that came before it."""

    near: list[Neighbour]
    # How many memories they were chosen from.
    among: int


def find_neighbours(pool: Pool, arrivals: Sequence[Arrival], apart: Collection[UUID] = ()) -> list[Neighbourhood]:
    """`apart` are stored memories that are to be left out."""
    if not arrivals:
        return []
    memories = pool.memories().exclude(id__in=apart)
    living = memories.exclude(status__in=[Status.DELETED, Status.QUARANTINED]).order_by("-created_at")
    rows = list(living.values_list("entry__id", "entry__model_key", "entry__sketches")[:SCANNED])
    words = [Counter(map(hash64, terms(one.known.content[:READ_CHARACTERS]))) for one in arrivals]
    shared = _sharing_words(pool.owner_id, words)
    recent = [entry for entry, _, _ in rows[: RECENT if len(rows) > CLOSEST else None] if entry]
    cosines = _cosines(arrivals, rows, {*recent, *(entry for own in shared for entry, _ in own.most_common(BY_WORDS))})
    likeness = [
        {entry: cosine.get(entry, 0) + WORDS_WEIGHT * min(own[entry], 1) for entry in {*cosine, *own, *recent}}
        for cosine, own in zip(cosines, shared, strict=True)
    ]
    closest = [{*sorted(own, key=own.__getitem__)[-CLOSEST:], *recent} for own in likeness]
    entries = dict(living.filter(entry__in=set().union(*closest)).values_list("id", "entry__id"))
    prints = [{fingerprint(text) for text in _spellings(one.known.content)} for one in arrivals]
    twins = dict(memories.filter(fingerprint__in=set().union(*prints)).values_list("id", "fingerprint"))
    wanted = {*entries, *twins, *(memory_id for one in arrivals for memory_id in one.links)}
    known = as_known(list(memories.filter(id__in=wanted).defer("metadata", "summary", "entities")))
    speakers = {one.speaker for one in [*known.values(), *(arrival.known for arrival in arrivals)]}
    found = []
    for place, arrival in enumerate(arrivals):
        own = {key: likeness[place][entry] for key, entry in entries.items() if entry in closest[place]}
        own |= dict.fromkeys([*(key for key in twins if twins[key] in prints[place]), *arrival.links], 1.0)
        near = [Neighbour(known[key], value) for key, value in own.items() if key in known]
        near += [Neighbour(arrivals[at].known, _between(arrivals, words, at, place)) for at in range(place)]
        near = [one for one in near if _is_same_speaker(one.known.speaker, arrival.known.speaker, speakers)]
        found.append(Neighbourhood(sorted(near, key=lambda one: -one.likeness), len(rows) + place))
    return found


def _sharing_words(owner_id: UUID, words: list[Counter[int]]) -> list[Counter[int]]:
    """For each statement, the memories' entries that share a rare word with it. Rarer words count for more."""
    rows = run_sql(
        """
        SELECT wanted.term, rare.held, entry.id FROM unnest(%(terms)s::bigint[]) AS wanted (term), LATERAL (
            SELECT count(*) AS held, array_agg(entry_id) AS entries FROM (
                SELECT entry_id FROM memories_posting WHERE term = wanted.term AND audience_id = %(owner)s
                LIMIT %(rare)s
            ) few HAVING count(*) < %(rare)s
        ) rare, LATERAL (
            SELECT id FROM memories_entry WHERE id = ANY(rare.entries) AND memory_id IS NOT NULL OFFSET 0
        ) entry
        """,
        {"terms": id_array({term for own in words for term in own}), "owner": owner_id, "rare": RARE},
    )
    holders = defaultdict(list)
    for term, held, entry in rows:
        holders[term].append((entry, held))
    shared: list[Counter[int]] = [Counter() for _ in words]
    for scores, own in zip(shared, words, strict=True):
        for entry, held in (holder for term in own for holder in holders.get(term, ())):
            scores[entry] += (held * len(own)) ** -0.5
    return shared


def _cosines(arrivals: Sequence[Arrival], rows: list[tuple], also: set[int]) -> list[dict[int, float]]:
    """For each statement, its cosine with the entries whose sketches are nearest to any of theirs, and with `also`."""
    made = {place: one.vectors for place, one in enumerate(arrivals) if one.vectors}
    if not made:
        return [{} for _ in arrivals]
    model, asked = next(iter(made.values())).model, np.stack([vectors.rows[0] for vectors in made.values()])
    key, bits = model_key(model), signs(asked > asked.mean(axis=1, keepdims=True))
    packed = b"".join(sketches for _, own, sketches in rows if own == key and sketches)
    sketches = np.frombuffer(packed, "<u8").reshape(-1, 1 + bits.shape[1])
    nearest = (np.argsort(np.bitwise_count(sketches[:, 1:] ^ own).sum(axis=1))[:BY_SKETCH] for own in bits)
    wanted = {*also, *(entry for own in nearest for entry in sketches[own, 0].tolist())}
    chunks = read_vectors(list(wanted), model, asked.shape[1])
    entries, products = (
        chunks["entry"].tolist(),
        dict(zip(made, asked @ chunks["values"].astype(np.float32).T, strict=True)),
    )
    # Of an entry's chunks the nearest is last, and so is the one that the dictionary keeps.
    return [
        {entries[at]: float(products[place][at]) for at in products[place].argsort()[-4 * BY_SKETCH :]}
        if place in made
        else {}
        for place in range(len(arrivals))
    ]


def _between(arrivals: Sequence[Arrival], words: list[Counter[int]], first: int, second: int) -> float:
    one, other = arrivals[first].vectors, arrivals[second].vectors
    shared = len(words[first].keys() & words[second].keys()) / (2 * len(words[second]) or 1) ** 0.5
    return (float(one.rows[0] @ other.rows[0]) if one and other else 0) + WORDS_WEIGHT * min(shared, 1)


def _spellings(content: str) -> tuple[str, ...]:
    bare = content.rstrip(".。!！")
    return content, *(bare + stop for stop in ("", ".", "。", "!"))


def _is_same_speaker(first: str, second: str, speakers: set[str]) -> bool:
    """A memory written through the API names no speaker. It is taken as the user's, unless several people speak."""
    return first == second or (len(speakers - {"", ASSISTANT}) <= 1 and ASSISTANT not in (first, second))
