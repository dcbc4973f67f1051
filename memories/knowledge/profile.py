"""What is currently true of a user, by topic. It is read from their memories each time, so it is never out of date."""

from collections import defaultdict
from dataclasses import dataclass

from django.db.models import Q, QuerySet
from django.utils import timezone

from memories.knowledge.reader import recallable
from memories.models import Memory, Review, Subject
from memories.store.access import Caller
from memories.text.topics import TOPICS, topic_of

MAX_READ = 2000
READ_CHARACTERS = 500
# These record what happened, or how to work, and not what holds.
PASSING_TYPES = ("event", "task", "error", "summary", "skill")


@dataclass(frozen=True)
class Topic:
    name: str
    memories: list[Memory]
    count: int


def build_profile(
    caller: Caller, user: Subject | None, *, namespace: str | None = None, limit: int = 50
) -> list[Topic]:
    """The user's own memories, pinned and important ones first, less any reported wrong and not yet reviewed."""
    if user is None:
        return []
    memories = holding(caller, user, namespace).exclude(memory_type__in=PASSING_TYPES)
    memories = memories.select_related("owner", "agent", "audience")
    by_topic: dict[str, list[Memory]] = defaultdict(list)
    for memory in memories.order_by("-pinned", "-importance", "-valid_from", "id")[:MAX_READ]:
        by_topic[_topic(memory)].append(memory)
    order = [*(name for name in TOPICS if name in by_topic), *sorted(by_topic.keys() - TOPICS)]
    return [Topic(name, by_topic[name][:limit], len(by_topic[name])) for name in order]


def holding(caller: Caller, user: Subject, namespace: str | None) -> QuerySet[Memory]:
    reported = Review.objects.filter(kind=Review.Kind.REPORTED, settled_at=None).values("memory")
    memories = recallable(caller, user).filter(owner=user, document=None, valid_from__lte=timezone.now())
    return memories.exclude(id__in=reported).filter(Q() if namespace is None else Q(namespace=namespace))


def _topic(memory: Memory) -> str:
    """`metadata.topic` overrides the judge's choice. A word list stands in until the judge has seen the memory."""
    given = memory.metadata.get("topic")
    if isinstance(given, str) and given:
        return given[:64]
    return memory.topic or topic_of(memory.content[:READ_CHARACTERS])
