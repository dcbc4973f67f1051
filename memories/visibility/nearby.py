"""Finds the stored messages that could repeat a withdrawn statement, without reading all that a person has said."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Cast
from django.utils import timezone
from pgvector import HalfVector
from pgvector.django import HalfVectorField, MaxInnerProduct

from memories.models import Message, Session
from memories.models.index import Chunk, Posting
from memories.models.recalls import Recall
from memories.store.traits import hash64
from memories.store.vectors import embed_texts
from memories.text.key_words import key_words

# How many messages are taken after each turn that knew the statement, by its words, and by its meaning.
FOLLOWING, BY_WORDS, BY_MEANING = 40, 2000, 40
MAX_TURNS = 50
# A recall served the session that its user next wrote to, if that was soon.
SERVED_WITHIN = timedelta(hours=1)

Place = tuple[UUID, int]
"""A session's id, and a position in it."""


def with_prompts(messages: QuerySet[Message]) -> QuerySet[Message]:
    """Each has `prompt_id`: the user's turn that it answers or follows."""
    earlier = Message.objects.filter(session=OuterRef("session"), position__lt=OuterRef("position"), role="user")
    prompt = Subquery(earlier.order_by("-position").values("id")[:1])
    return messages.exclude(text="").annotate(prompt_id=prompt).defer("payload", "metadata")


def served_into(
    memory_id: UUID | None, message_ids: Collection[UUID], since: datetime, reader_id: UUID | None
) -> list[Place]:
    """Where the agent went on after a recall had given it the memory or one of the messages. Any reader's, if None."""
    recalls = Recall.objects.filter(
        Q(memory_ids__overlap=[memory_id] if memory_id else []) | Q(message_ids__overlap=list(message_ids)),
        created_at__gte=since,
        **({"subject": reader_id} if reader_id else {}),
    )
    written = Message.objects.filter(
        owner=OuterRef("subject"),
        received_at__range=(OuterRef("created_at"), OuterRef("created_at") + SERVED_WITHIN),
    ).order_by("received_at", "position")
    latest = recalls.order_by("-id").annotate(next_id=Subquery(written.values("id")[:1]))
    next_ids = set(latest.values_list("next_id", flat=True)[: 10 * MAX_TURNS])
    return list(Message.objects.filter(id__in=next_ids).order_by("-received_at").values_list("session", "position"))


def served_lately(session: Session) -> tuple[set[UUID], set[UUID]]:
    """The memories and the messages that the session's user was last served."""
    recalls = Recall.objects.filter(subject=session.owner_id, created_at__gte=timezone.now() - SERVED_WITHIN)
    rows = list(recalls.order_by("-id").values_list("memory_ids", "message_ids")[:MAX_TURNS])
    return {one for memory_ids, _ in rows for one in memory_ids}, {
        one for _, message_ids in rows for one in message_ids
    }


def following(places: Sequence[Place]) -> set[UUID]:
    near = Q(pk__in=[])
    for session_id, position in places[:MAX_TURNS]:
        near |= Q(session=session_id, position__range=(position, position + FOLLOWING))
    return set(Message.objects.filter(near).values_list("id", flat=True))


def by_words(owner_ids: Collection[UUID], texts: Iterable[str], most: int = BY_WORDS) -> list[UUID]:
    """The messages that share most key words with the texts."""
    hashes = [hash64(word) for text in texts for word in key_words(text)]
    postings = Posting.objects.filter(term__in=hashes, audience_id__in=owner_ids, entry__message__isnull=False)
    counted = postings.values("entry__message").annotate(shared=Count("term")).order_by("-shared")
    return list(counted.values_list("entry__message", flat=True)[:most])


def by_meaning(owner_id: UUID, text: str) -> list[UUID]:
    """The nearest messages, and the latest of those that have no vector yet."""
    [vectors] = embed_texts([text])
    messages = Message.objects.filter(owner=owner_id)
    nearest: list[UUID] = []
    if vectors:
        stored = Cast("vector", HalfVectorField(dimensions=vectors.rows.shape[1]))
        chunks = Chunk.objects.filter(entry__audience=owner_id, entry__message__isnull=False, model=vectors.model)
        ordered = chunks.order_by(MaxInnerProduct(stored, HalfVector(vectors.rows[0])))
        nearest = list(ordered.values_list("entry__message", flat=True)[:BY_MEANING])
        messages = messages.exclude(Exists(Chunk.objects.filter(entry__message=OuterRef("id"), model=vectors.model)))
    return [*nearest, *messages.order_by("-received_at").values_list("id", flat=True)[:BY_MEANING]]
