"""What opens every context, whatever the query: pinned memories, the user's profile and their standing instructions."""

from collections.abc import Sequence
from datetime import timedelta
from uuid import UUID

from django.db.models import Case, Q, When
from django.utils import timezone

from memories.conversations.context.layout import Note, Section
from memories.conversations.context.remembered import memory_label
from memories.models import Memory, TeamMember
from memories.models.subject import EVERYONE
from memories.shaping.policy import FIELD_KEY, ShapingPolicy
from memories.store.access import Caller
from memories.store.filters import MemoryFilter

# A preference at least this important is a standing one, as is one that reads as an instruction.
STANDING_IMPORTANCE = 0.85
MAX_READ = 200
# The profile is the newest so many of each kind. Allergies come first, however old: to miss one costs the most.
PROFILE = {"health": 12, "identity": 6}
LONGEST_IN_PROFILE = 400
VALUES_OF_A_FIELD = 5
_ALLERGY = "al+erg|anaphyla|intoleran|过敏|過敏|不耐|アレルギ"


def standing_memories(caller: Caller, owner_id: UUID | None, filters: MemoryFilter | None) -> list[Memory]:
    """Pinned memories of every audience that the owner is in, and the owner's own instructions and profile.

    Where `filters` name a namespace or its start, those of others are left out. Those with none apply everywhere.
    """
    audiences = [
        EVERYONE,
        *filter(None, [owner_id]),
        *TeamMember.objects.filter(user=owner_id).values_list("team", flat=True),
    ]
    instructs = Q(kind="instruction") | Q(memory_type="preference", importance__gte=STANDING_IMPORTANCE)
    fields = [shape.name for shape in ShapingPolicy.current().profile_fields]
    fills = Q(**{f"metadata__{FIELD_KEY}__in": fields})
    own = (
        Q(audience=owner_id) & (instructs | Q(kind__in=PROFILE) | fills) & ~Q(memory_type__in=["summary", "reflection"])
    )
    memories = Memory.objects.current().filter(
        Q(pinned=True) | own,
        audience__in=audiences,
        valid_from__lte=timezone.now() + timedelta(days=1),
        owner__erased_at=None,
    )
    if caller.bound_agent:
        memories = memories.filter(Q(agent=caller.bound_agent) | Q(audience=EVERYONE))
    if filters:
        memories = memories.filter(filters.applies_in_namespace())
    rank = Case(
        When(pinned=True, then=0),
        When(instructs, then=1),
        When(kind="health", content__iregex=_ALLERGY, then=2),
        When(kind="health", then=3),
        When(fills, then=4),
        default=5,
    )
    shown = ["owner", "content", "speaker", "namespace", "kind", "topic", "pinned", "importance", "memory_type"]
    shown += ["metadata"] if fields else []
    found = list(memories.order_by(rank, "-valid_from").only(*shown, "valid_from", "event_at")[:MAX_READ])
    profile = [one for one in found if _section(one) is Section.PROFILE and len(one.content) <= LONGEST_IN_PROFILE]
    chosen = [
        *sorted((one for one in found if one.pinned), key=lambda one: one.importance, reverse=True),
        *(one for one in found if _section(one) is Section.STANDING),
        *(one for kind, most in PROFILE.items() for one in [one for one in profile if one.kind == kind][:most]),
    ]
    for name in fields:
        chosen += [one for one in profile if one.metadata.get(FIELD_KEY) == name][:VALUES_OF_A_FIELD]
    return list(dict.fromkeys(chosen))


def standing_notes(memories: Sequence[Memory]) -> list[Note]:
    """The profile's lines carry their dates, since a later one may outdate an earlier."""
    return [
        Note(section, memory.content, memory_label(memory) * (section is Section.PROFILE), memory.speaker, memory.id)
        for memory in memories
        for section in [_section(memory)]
    ]


def _section(memory: Memory) -> Section:
    if memory.pinned:
        return Section.PINNED
    insisted = memory.memory_type == "preference" and memory.importance >= STANDING_IMPORTANCE
    return Section.STANDING if insisted or memory.kind == "instruction" else Section.PROFILE
