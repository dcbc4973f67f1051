"""Keeps the search index in step with memories and messages, inside the transaction that changes them."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Literal
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from memories.models import Memory, Message
from memories.models.index import Chunk, Entry, Posting
from memories.providers.embedder import EmbedderUnavailable
from memories.store.entries import Indexed, embedded_text, indexed_memories, indexed_message, is_recallable
from memories.store.labels import label_later
from memories.store.traits import hash64
from memories.store.vectors import Vectors, embed_or_fail, save_vectors
from memories.store.vectors import embed_texts as embed_texts
from tenants.jobs import enqueue
from tenants.sql import id_array, run_sql

Kind = Literal["memory", "message"]


def index_memories(memories: Sequence[Memory], vectors: Sequence[Vectors | None]) -> None:
    """Index new or changed memories, after their sources are saved. `vectors` are those of their contents."""
    made = {memory.id: each for memory, each in zip(memories, vectors, strict=True) if each}
    _index("memory", indexed_memories(memories), made)
    if not all(memory.kind for memory in memories):
        label_later()


def refresh_memories(memories: Iterable[Memory]) -> None:
    """Follow a change that left the content alone: status, audience, owner, validity, importance or feedback."""
    _index("memory", indexed_memories(list(memories)), {})


def index_messages(messages: Iterable[Message]) -> None:
    """Make messages searchable by keyword, or follow a change to them. New ones wait for `embed_messages`."""
    messages = list(messages)
    _index("message", [indexed_message(message) for message in messages if is_recallable(message)], {})
    if emptied := [message.id for message in messages if not is_recallable(message)]:
        Entry.objects.filter(message__in=emptied).delete()


def embed_messages(message_ids: Iterable[UUID]) -> int:
    """Embed those of the messages that still wait, outside any transaction. With no embedder they join the backlog."""
    try:
        return embed_entries(Entry.objects.filter(message__in=list(message_ids), model_key=None))
    except EmbedderUnavailable:
        enqueue("embed", once=True)
        return 0


@contextmanager
def embedding_meanwhile(message_ids: Iterable[UUID]) -> Iterator[None]:
    """`embed_messages`, with the model at work on another thread while the block runs."""
    texts = _texts_of(Entry.objects.filter(message__in=list(message_ids), model_key=None))
    with ThreadPoolExecutor(1, "embedding", _give_way) as thread:
        vectors = thread.submit(embed_or_fail, list(texts.values()))
        try:
            yield
        except Exception:
            with suppress(Exception):  # a retry need not embed them again, and the block's error is the one to tell
                _keep(texts, vectors.result())
            raise
    try:
        _keep(texts, vectors.result())
    except EmbedderUnavailable:
        enqueue("embed", once=True)


def _give_way() -> None:
    """The block's work can use only one core, so it goes first. Only Linux has a priority for each thread."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.nice(10)


def embed_entries(entries: QuerySet[Entry]) -> int:
    """Embed these entries and count them. One that is changed or erased meanwhile is left as it then is."""
    texts = _texts_of(entries)
    return _keep(texts, embed_or_fail(list(texts.values())))


def _texts_of(entries: QuerySet[Entry]) -> dict[int, str]:
    wanted = ("memory__content", "message__text", "message__name", "message__role")
    items = {
        entry.id: entry.memory or entry.message for entry in entries.select_related("memory", "message").only(*wanted)
    }
    return {entry_id: embedded_text(item) for entry_id, item in items.items() if item}


def _keep(texts: Mapping[int, str], vectors: Sequence[Vectors]) -> int:
    made = dict(zip(texts, vectors, strict=True))
    with transaction.atomic():
        # Waiting for a row here, with others held, could deadlock with a writer. The backlog takes what is skipped.
        locked = Entry.objects.filter(id__in=made).select_for_update(skip_locked=True).values_list("id", "text_key")
        unchanged = {entry_id: made[entry_id] for entry_id, text_key in locked if text_key == hash64(texts[entry_id])}
        save_vectors(unchanged)
    return len(unchanged)


def _index(kind: Kind, items: Sequence[Indexed], vectors: Mapping[UUID, Vectors]) -> None:
    if not items:
        return
    by_id = {item.id: item for item in items}
    reworded, relabelled, reposted, fresh = [], [], {}, {}
    with transaction.atomic(savepoint=False):
        for item_id, entry_id, text_key, terms_key in _save_entries(kind, list(by_id.values())):
            item = by_id[item_id]
            if terms_key != item.terms_key:
                reposted[entry_id] = item
            if kind == "memory" and text_key not in (None, item.text_key):
                relabelled.append(item_id)
            if item_id in vectors:
                fresh[entry_id] = vectors[item_id]
            elif text_key != item.text_key and (text_key is not None or kind == "memory"):
                reworded.append(entry_id)
        _save_postings(reposted)
        save_vectors(fresh)
        if relabelled:
            label_later(relabelled)
        if reworded:
            Chunk.objects.filter(entry__in=reworded).delete()
            Entry.objects.filter(id__in=reworded).update(model_key=None, sketches=None)
            enqueue("embed", once=True)


def _save_entries(kind: Kind, items: Sequence[Indexed]) -> list[tuple[UUID, int, int | None, int | None]]:
    """Insert or update the entries. Gives each item's id, its entry's id, and the two keys that it had before."""
    columns = ("id", "owner_id", "audience_id", "current_until", "traits", "text_key", "terms_key")
    return run_sql(
        f"""
        WITH saved AS (
            INSERT INTO memories_entry ({kind}_id, owner_id, audience_id, current_until, traits, text_key, terms_key)
            SELECT * FROM unnest(
                %s::uuid[], %s::uuid[], %s::uuid[], %s::timestamptz[], %b::bytea[], %s::bigint[], %s::bigint[]
            )
            ON CONFLICT ({kind}_id) DO UPDATE SET
                owner_id = excluded.owner_id, audience_id = excluded.audience_id, traits = excluded.traits,
                current_until = excluded.current_until, text_key = excluded.text_key, terms_key = excluded.terms_key
            RETURNING {kind}_id, id
        )
        SELECT saved.{kind}_id, saved.id, earlier.text_key, earlier.terms_key FROM saved
        LEFT JOIN LATERAL (SELECT text_key, terms_key FROM memories_entry WHERE id = saved.id LIMIT 1) earlier ON true
        """,
        [[getattr(item, column) for item in items] for column in columns],
    )


def _save_postings(items: Mapping[int, Indexed]) -> None:
    if not items:
        return
    Posting.objects.filter(entry__in=items).delete()
    run_sql(
        """
        INSERT INTO memories_posting (term, entry_id, audience_id, count)
        SELECT posted.term, entry.id, entry.audience_id, posted.count
        FROM unnest(%s::bigint[], %s::uuid[], %s::text[], %s::text[]) AS entry (id, audience_id, terms, counts),
        unnest(entry.terms::bigint[], entry.counts::smallint[]) AS posted (term, count)
        """,
        [
            id_array(items),
            [item.audience_id for item in items.values()],
            [id_array(map(hash64, item.counts)) for item in items.values()],
            [id_array(min(count, 32767) for count in item.counts.values()) for item in items.values()],
        ],
    )
