"""Finds the memories that new statements could repeat or contradict, without reading all that a user has."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import pairwise
from uuid import UUID

from django.db.models import F, Q, QuerySet
from django.db.models.functions import Substr
from django.utils import timezone

from memories.conversations.extraction.claims import Claim
from memories.conversations.extraction.contrast import contrast_words
from memories.conversations.extraction.cues import meanings
from memories.conversations.extraction.paraphrases import other_words
from memories.models import Memory, Message, Origin, Source, Status, Version
from memories.models.memory import unexpired
from memories.store.fields import fingerprint
from memories.text.folding import fold
from memories.text.patterns import HAN
from tenants.models import ApiKey

# A statement is set against its closest few memories, among the latest that share a word, and the last few said.
SCANNED = 3_000
CLOSEST = 12
RECENT = 4
MAX_COMPARED_LENGTH = 2_000
_MAX_PROBES = 800


@dataclass(eq=False)
class Known:
    """A memory as reconciliation sees it: a stored one, or one that the same batch is about to store."""

    claim: Claim
    speaker: str
    session_id: str
    status: str
    valid_from: datetime
    # When it was last said, edited or restored. This, not arrival, orders two statements.
    stated_at: datetime
    valid_to: datetime | None = None
    stored: Memory | None = None
    # What it said before a person edited it.
    former: list[Claim] = field(default_factory=list)


def is_walled(message: Message) -> bool:
    """Whether the message's agent has a key of its own. Such a key sees only that agent's memories."""
    return bool(message.agent_id) and ApiKey.objects.filter(subject_id=message.agent_id, revoked_at=None).exists()


def load_known(message: Message, claims: Sequence[Claim], linked: Sequence[UUID] = ()) -> list[Known]:
    """The private memories of the message's owner and namespace that may bear on the claims, oldest first."""
    if not claims:
        return []
    mine = reconcilable(message)
    probes = [probes_of(claim) for claim in claims]
    pattern = "|".join(map(re.escape, list({probe: None for own in probes for probe in own})[:_MAX_PROBES]))
    prints = {fingerprint(claim.content) for claim in claims}
    in_session = Q(session_id=message.session.external_id)
    related = mine.filter(in_session | Q(fingerprint__in=prints) | Q(content__iregex=pattern or "^$"))
    rows = list(
        related.order_by("-created_at", "-valid_from").values_list(
            "id", Substr("content", 1, MAX_COMPARED_LENGTH), "fingerprint", "session_id"
        )[:SCANNED]
    )
    texts = {memory_id: fold(content) for memory_id, content, _, _ in rows}
    chosen = {memory_id for own in probes for memory_id in closest(own, texts)}
    chosen.update(memory_id for memory_id, _, print_, _ in rows if print_ in prints)
    chosen.update([row[0] for row in rows if row[3] == message.session.external_id][:RECENT])
    chosen.update(linked)
    return _as_known(list(mine.filter(id__in=chosen))) if chosen else []


def probes_of(claim: Claim) -> set[str]:
    """Bits of text of which a memory that bears on the claim is likely to hold some."""
    probes = {claim.correction.rejected} - {""}
    for clause in claim.clauses:
        for phrase in clause.topic:
            pairs = [a + b for a, b in pairwise(phrase) if HAN.match(a) and HAN.match(b)]
            # A stem's last letter is often not the word's ("studi").
            words = [word[: max(4, len(word) - 1)] for word in phrase if not (pairs and HAN.match(word))]
            probes.update(pairs, words)
        for slot in clause.slots:
            probes.update(meanings.SLOT_WORDS[slot.value.kind].split("|"))
        # Also with no word of change: the statement that has one may have arrived first.
        probes.update(word for words, sort in meanings.SORTS.items() if sort.search(clause.text) for word in words)
        probes.update(other_words(clause.text), contrast_words(clause))
    return probes


def closest(probes: Iterable[str], texts: dict[UUID, str]) -> list[UUID]:
    """The texts that hold the most probes, rare ones counting for more. Ties go to the first."""
    scores: dict[UUID, float] = {}
    for probe in probes:
        holders = [key for key, text in texts.items() if probe in text]
        for key in holders:
            scores[key] = scores.get(key, 0) + len(holders) ** -0.5
    return sorted((key for key in texts if key in scores), key=lambda key: -scores[key])[:CLOSEST]


def reconcilable(message: Message) -> QuerySet[Memory]:
    """What was shared with a team or the tenant is left alone: a private chat can't change what others recall."""
    memories = Memory.objects.filter(
        unexpired(timezone.now()),
        owner=message.owner_id,
        audience=message.owner_id,
        namespace=message.namespace,
        stale=False,
    ).exclude(origin__in=[Origin.SUMMARY, Origin.DERIVED])
    return memories.filter(agent=message.agent_id) if is_walled(message) else memories


def _as_known(memories: list[Memory]) -> list[Known]:
    said: dict[UUID, str] = {}
    stated: dict[UUID, datetime] = {}
    sources = Source.objects.filter(memory__in=memories, message__role="user", corrected=False, end__gt=F("start"))
    passage = Substr("message__text", F("start") + 1, F("end") - F("start"))
    for memory_id, at, text in sources.order_by("message__created_at", "message__position").values_list(
        "memory_id", "message__created_at", passage
    ):
        said[memory_id], stated[memory_id] = text[:MAX_COMPARED_LENGTH], at
    known = {
        memory.id: Known(
            Claim(memory.content[:MAX_COMPARED_LENGTH], said.get(memory.id, "") if _was_extracted(memory) else ""),
            memory.speaker,
            memory.session_id,
            memory.status,
            memory.valid_from,
            max(memory.valid_from, stated.get(memory.id, memory.valid_from)),
            memory.valid_to,
            memory,
        )
        for memory in memories
    }
    _note_edits([memory.id for memory in memories if memory.version > 1], known)
    return sorted(known.values(), key=lambda one: (one.stated_at, one.stored and one.stored.created_at))


def _was_extracted(memory: Memory) -> bool:
    return memory.origin == Origin.EXTRACTED and memory.status != Status.QUARANTINED


def _note_edits(memory_ids: list[UUID], known: dict[UUID, Known]) -> None:
    """A person who edits or restores a memory states it anew, and takes back what it said before."""
    versions = Version.objects.filter(memory__in=memory_ids).order_by("memory", "number")
    before: dict[UUID, str] = {}
    for memory_id, action, content, at in versions.values_list("memory_id", "action", "content", "created_at"):
        one, earlier = known[memory_id], before.get(memory_id, content)
        if earlier != content:
            one.former.append(Claim(earlier[:MAX_COMPARED_LENGTH]))
        if earlier != content or action == "restored":
            one.stated_at = max(one.stated_at, at)
        before[memory_id] = content
