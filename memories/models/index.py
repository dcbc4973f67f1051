"""The search index. Every row is derived from memories or messages, and is deleted with them."""

from django.db import models
from pgvector.django import HalfVectorField

from audit.inventory import Inventory
from memories.models.conversation import Message
from memories.models.memory import Memory
from memories.models.subject import Subject


class Entry(models.Model):
    """A memory or a message as recall scans it. The row is kept narrow, since a recall reads all of an audience's."""

    id = models.BigAutoField(primary_key=True)
    # Until when it may be given as current; null once it is not.
    current_until = models.DateTimeField(null=True)
    # A hash of the embedder's id; null while the text waits for its vectors.
    model_key = models.BigIntegerField(null=True)
    audience = models.ForeignKey(Subject, models.DO_NOTHING, related_name="+", db_constraint=False, db_index=False)
    # One packed record of `memories.store.traits.TRAITS`.
    traits = models.BinaryField()
    # For each chunk, the entry's id and the signs of its vector: enough to shortlist from a large pool.
    sketches = models.BinaryField(null=True)
    memory = models.OneToOneField(Memory, models.CASCADE, null=True, related_name="entry")
    message = models.OneToOneField(Message, models.CASCADE, null=True, related_name="entry")
    owner = models.ForeignKey(Subject, models.CASCADE, related_name="+")
    # Hashes of what was embedded and of what was posted, which tell whether either must be done again.
    text_key = models.BigIntegerField()
    terms_key = models.BigIntegerField()

    inventory = Inventory(
        "index_entries",
        person="owner_id",
        derived=("traits", "sketches", "text_key", "terms_key"),
        plain=("id", "current_until", "model_key", "audience", "memory", "message", "owner"),
    )

    class Meta:
        indexes = [
            models.Index(fields=["id"], condition=models.Q(model_key=None), name="entry_backlog"),
            # A range of `id + 0` can be read by no other index. One of `id` might be, through every audience's rows.
            models.Index("audience", models.F("id") + 0, name="entry_by_audience"),
        ]


class Chunk(models.Model):
    """The vector of one stretch of an entry's text. The column has no dimension, so any embedder fits."""

    id = models.BigAutoField(primary_key=True)
    entry = models.ForeignKey(Entry, models.CASCADE, related_name="chunks")
    model = models.TextField()
    vector = HalfVectorField()

    inventory = Inventory(
        "index_vectors", person="entry__owner_id", derived=("vector",), plain=("id", "entry", "model")
    )


class Posting(models.Model):
    """How often a term, stored as a hash, occurs in an entry. The key holds every column, so lookups read only it."""

    pk = models.CompositePrimaryKey("term", "audience_id", "entry_id", "count")
    term = models.BigIntegerField()
    # A foreign key check for each word would double the cost of indexing.
    entry = models.ForeignKey(Entry, models.CASCADE, related_name="postings", db_constraint=False)
    audience_id = models.UUIDField()
    count = models.SmallIntegerField()

    inventory = Inventory(
        "index_terms", person="entry__owner_id", derived=("term", "count"), plain=("entry", "audience_id")
    )


class Block(models.Model):
    """A packed copy of an audience's current entries in a range of ids. `memories.store.blocks` has the formats.

    A trigger deletes it in the transaction that adds, changes or deletes any entry in its range. Recall needs no
    block, so the table is unlogged: a crash empties it.
    """

    id = models.BigAutoField(primary_key=True)
    audience_id = models.UUIDField()
    first_id = models.BigIntegerField()
    last_id = models.BigIntegerField()
    model_key = models.BigIntegerField()
    # When the first of its entries stops being current.
    ends_at = models.DateTimeField()
    ids = models.BinaryField()
    item_ids = models.BinaryField()
    traits = models.BinaryField()
    sketches = models.BinaryField()
    # These two are kept only while the audience is small enough to be read whole.
    words = models.BinaryField(null=True)
    vectors = models.BinaryField(null=True)

    inventory = Inventory(
        "index_blocks",
        person="audience_id",
        derived=("traits", "sketches", "words", "vectors"),
        plain=("id", "audience_id", "first_id", "last_id", "model_key", "ends_at", "ids", "item_ids"),
    )

    class Meta:
        indexes = [models.Index(fields=["audience_id", "last_id"], name="block_by_range")]
