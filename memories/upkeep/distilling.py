"""Distils old, weak detail on one topic into a summary, and archives the detail beneath it."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta

from django.db.models import Q

from memories.models import Memory, Status
from memories.models.upkeep import Step
from memories.providers.prompts.upkeep import Distilled, distil_prompt
from memories.store.access import SYSTEM
from memories.store.create import create_memory
from memories.store.drafts import Prepared
from memories.store.lifecycle import archive_memories
from memories.text.tokens import terms
from memories.text.topics import OTHER, is_chinese, topic_of
from memories.upkeep.derived import dated, day_of, derive, place_of, vetted
from memories.upkeep.round import Round, require_unchanged
from memories.upkeep.schedule import DEFAULT_IMPORTANCE, LASTING_TYPES, is_detail
from tenants.errors import Refusal

FEWEST, MOST = 3, 10
# Detail that is nearly as weak goes along, or each day's few would make a summary of their own.
NEARLY = 1.5
MAX_READ = 500


def distil(round_: Round, memories: Sequence[Memory]) -> None:
    weak = {each for each in memories if _is_weak(round_, each)}
    if not weak:
        return
    # One that was distilled before, and is active, is one that somebody brought back.
    spared = Memory.objects.filter(id__in=[each.id for each in weak], steps__step__kind=Step.Kind.DISTIL)
    weak -= set(spared.only("id"))
    places = defaultdict(list)
    for memory in weak | _nearly_weak(round_, memories[0]):
        places[place_of(memory)].append(memory)
    for place in places.values():
        for topic in _by_topic(place):
            if len(topic) >= FEWEST and weak.intersection(topic):
                for sources in _portions(topic):
                    write_summary(round_, sources)


def write_summary(round_: Round, sources: Sequence[Memory]) -> bool:
    prepared = summarise(round_, sources)
    with round_.attempt() as log:
        require_unchanged(sources)
        summary = create_memory(SYSTEM, prepared).memory
        archived = archive_memories(SYSTEM, [each.id for each in sources], "Distilled into a summary")
        round_.record(log, Step.Kind.DISTIL, [*archived, *(set(sources) - set(archived))], summary)
        round_.counts.update(distilled=len(archived), summaries=1)
        return True
    return False


def summarise(round_: Round, sources: Sequence[Memory]) -> Prepared | Refusal:
    """With no chat model it is a digest: each distinct statement once, word for word, after its dates."""
    sources = sorted(sources, key=lambda memory: (day_of(memory), memory.created_at))
    notes = [dated(memory) for memory in sources]
    answer = round_.ask(distil_prompt(notes), Distilled)
    text = vetted(answer.summary, notes) if answer else ""
    first, last = day_of(sources[0]), day_of(sources[-1])
    heading = f"早前记录（{first}至{last}）：" if is_chinese(notes[0]) else f"Earlier, from {first} to {last}:"
    return derive(sources, f"{heading}\n{text or _digest(sources)}", "summary")


def _digest(sources: Sequence[Memory]) -> str:
    days: dict[str, dict[str, None]] = defaultdict(dict)
    for memory in sources:
        days[" ".join(memory.content.split())][day_of(memory)] = None
    return "\n".join(f"{', '.join(dates)}: {statement}" for statement, dates in days.items())


def _is_weak(round_: Round, memory: Memory, leeway: float = 1) -> bool:
    return is_detail(memory) and round_.strength(memory) < round_.policy.distil_level(memory.memory_type) * leeway


def _nearly_weak(round_: Round, sibling: Memory) -> set[Memory]:
    """The owner's detail, read back from the age at which any of it can have become nearly weak."""
    shortest = min(round_.policy.half_life_days.values())
    minor = Q(memory_type__in=("event", "task")) | Q(importance__lt=DEFAULT_IMPORTANCE)
    detail = Memory.objects.filter(minor, owner=sibling.owner_id, status=Status.ACTIVE, pinned=False, key="")
    detail = detail.exclude(memory_type__in=LASTING_TYPES).exclude(steps__step__kind=Step.Kind.DISTIL)
    aged = detail.filter(created_at__lte=round_.now - timedelta(days=shortest)).order_by("-created_at")[:MAX_READ]
    return {each for each in aged if _is_weak(round_, each, NEARLY)}


def _by_topic(memories: list[Memory]) -> list[list[Memory]]:
    """Memories that no word list places are grouped by the word that they share with most others."""
    topics = {memory: topic_of(memory.content) for memory in memories}
    words = {
        each: {term for term in terms(each.content) if len(term) > 1} for each in memories if topics[each] == OTHER
    }
    spread = Counter(word for found in words.values() for word in found)
    groups = defaultdict(list)
    for memory, topic in topics.items():
        shared = max(words.get(memory) or [str(memory.id)], key=lambda word: (spread[word], word))
        groups[topic, shared if topic == OTHER else ""].append(memory)
    return list(groups.values())


def _portions(memories: list[Memory]) -> Iterator[list[Memory]]:
    """Even shares of at most `MOST`, each of the most alike: a question should lead to one summary, not to all."""
    words = {memory: set(terms(memory.content)) for memory in memories}
    left = sorted(memories, key=lambda memory: (day_of(memory), memory.content))
    for shares in range(math.ceil(len(left) / MOST), 0, -1):
        first, size = words[left[0]], len(left) // shares
        left.sort(key=lambda memory: -len(first & words[memory]) / (len(first | words[memory]) or 1))
        yield left[:size]
        left = left[size:]
