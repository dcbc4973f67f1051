"""What summaries and reflections share: they keep to their sources' scope, and stay linked to all they ever quoted."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django.utils import timezone

from audit.log import Log
from memories.models import AccessScope, Memory, Origin
from memories.models.upkeep import StepMemory
from memories.store.access import SYSTEM
from memories.store.derived import rewrite_derived
from memories.store.drafts import Draft, Prepared, prepare
from memories.store.policy import screen
from memories.text.injection import find_injections
from tenants.errors import Refusal

MAX_MODEL_TEXT = 4000
_NUMBER = re.compile(r"\d+")


def place_of(memory: Memory) -> tuple[object, ...]:
    """Only memories in the same place may be combined: any other recall could return one and not the other."""
    return memory.owner_id, memory.audience_id, memory.agent_id, memory.namespace, memory.speaker


def day_of(memory: Memory) -> str:
    moment = memory.event_at or memory.valid_from
    return (timezone.localtime(moment) if 1 < moment.year < 9999 else moment).date().isoformat()


def dated(memory: Memory) -> str:
    return f"{day_of(memory)}: {' '.join(memory.content.split())}"


def vetted(text: str, shown: Sequence[str]) -> str:
    """A model's text, or nothing if it holds a number that it was not shown or tries to instruct the agent."""
    known = {number.lstrip("0") for line in shown for number in _NUMBER.findall(line)}
    invents = any(number.lstrip("0") not in known for number in _NUMBER.findall(text))
    if invents or len(text) > MAX_MODEL_TEXT or find_injections(text):
        return ""
    return screen(text.strip(), reject=False).value


def derive(sources: Sequence[Memory], content: str, memory_type: str, **metadata: Any) -> Prepared | Refusal:
    """A memory in its sources' place, with only the metadata that they all have."""
    first = sources[0]
    shared = {
        name: item for name, item in first.metadata.items() if all(each.metadata.get(name) == item for each in sources)
    }
    draft = Draft(
        first.owner_id,
        content,
        agent=first.agent_id,
        team=first.audience_id if first.access_scope == AccessScope.TEAM else None,
        access_scope=first.access_scope,
        namespace=first.namespace,
        speaker=first.speaker,
        memory_type=memory_type,
        origin=Origin.DERIVED,
        importance=0.5 if memory_type == "reflection" else max(each.importance for each in sources),
        confidence=min(each.confidence for each in sources),
        metadata=shared | metadata,
        valid_from=max(each.valid_from for each in sources),
        parents=[each.id for each in sources],
        dedupe=False,
    )
    return prepare([draft])[0]


def rewrite(log: Log, memory: Memory, sources: Sequence[Memory], prepared: Prepared | Refusal) -> None:
    """`prepared` is derived from `sources`. The step that made the memory gains those that are new to it."""
    if isinstance(prepared, Refusal):
        raise prepared
    linked = set(memory.sources.filter(parent__isnull=False).values_list("parent_id", flat=True))
    rewrite_derived(SYSTEM, memory.id, replace(prepared, draft=replace(prepared.draft, reason="Its sources changed")))
    for step in memory.made_by.filter(sources__gt=0):
        new = [each for each in sources if each.id not in linked]
        StepMemory.objects.bulk_create(StepMemory(step=step, memory=each, version=each.version) for each in new)
        step.sources = step.memories.count()
        step.save(update_fields=["sources"])
        log.add("upkeep.rebuilt", step.id, step.owner_id, memories=len(sources), result=memory.id)
