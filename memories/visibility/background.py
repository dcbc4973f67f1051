"""A withdrawn statement against the rest of its owner's history: what it shares with that by chance is no echo."""

from collections.abc import Sequence
from uuid import UUID

from django.db.models import Count, QuerySet

from memories.models import Message, Origin, Status
from memories.models.index import Posting
from memories.store.traits import hash64
from memories.text.key_words import is_code, key_words, spans_of_words
from memories.visibility.meaning import Meaning

# A word that so many of a person's messages have tells nothing, unless it is this like the statement as a whole.
EVERYDAY_IN, CENTRAL = 8, 0.45
# A word of a statement that has lapsed still holds if so many of the other current memories have it.
STILL_IN = 2
MAX_WORDS, NAMED_MESSAGES = 60, 1000


def speakers(owner_id: UUID) -> set[str]:
    """The key words of the names in their latest messages."""
    names = Message.objects.filter(owner=owner_id).exclude(role="tool").order_by("-received_at").values_list("name")
    return key_words(" ".join({name for (name,) in names[:NAMED_MESSAGES]}))


def everyday_words(owner_id: UUID, texts: Sequence[str], meaning: Meaning) -> set[str]:
    """Such as "time" or "work". The "diabetes" of "I have diabetes" is not one, however often it has come up."""
    postings = Posting.objects.filter(audience_id=owner_id, entry__message__isnull=False)
    frequent, everyday = _held_by(postings, texts, EVERYDAY_IN), set[str]()
    for text in texts:
        written = list(dict.fromkeys(span.of(text) for span in spans_of_words(text, frequent.__contains__)))[:MAX_WORDS]
        if written and (rows := meaning.of([text, *written])) is not None:
            marginal = (word for word, row in zip(written, rows[1:], strict=True) if row @ rows[0] < CENTRAL)
            everyday.update(*map(key_words, marginal))
    return everyday & frequent


def words_still_held(owner_id: UUID, texts: Sequence[str], memory_id: UUID | None) -> set[str]:
    current = Posting.objects.filter(
        audience_id=owner_id, entry__memory__status=Status.ACTIVE, entry__memory__stale=False
    )
    stated = current.exclude(entry__memory=memory_id).exclude(
        entry__memory__origin__in=[Origin.SUMMARY, Origin.DERIVED]
    )
    return _held_by(stated, texts, STILL_IN)


def _held_by(postings: QuerySet[Posting], texts: Sequence[str], least: int) -> set[str]:
    words = {hash64(word): word for text in texts for word in key_words(text) if not is_code(word)}
    counted = postings.filter(term__in=words).values("term").annotate(entries=Count("entry")).filter(entries__gte=least)
    return {words[term] for term in counted.values_list("term", flat=True)}
