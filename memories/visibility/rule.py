"""The one rule for what an agent or a model may be shown of a stored message.

A passage is hidden if the memory drawn from it no longer holds, or if a `HiddenPassage` covers it. A memory is shown
if it is current, and whatever is made from hidden text is kept stale until it has been made again.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet, Value
from django.db.models.functions import Length
from django.utils import timezone

from memories.models import Message, Source, Status
from memories.models.withdrawal import HiddenPassage, Withdrawal
from memories.text.sentences import Span, merged

GAP = "[…]"
HELD = (HiddenPassage.Kind.UNCHECKED, HiddenPassage.Kind.INJECTION)
# These end a fact in the ordinary way. The other causes mean that somebody took it back.
LAPSES = (Withdrawal.Cause.SUPERSEDED, Withdrawal.Cause.EXPIRED)

# SQL on `message`: false only if `hidden_spans` has nothing for it, at any time. It spares most recalls that query.
MAY_HIDE = """(
    EXISTS (SELECT FROM memories_hiddenpassage WHERE message_id = message.id AND NOT released OFFSET 0)
    OR EXISTS (
        SELECT FROM memories_source source WHERE message_id = message.id AND (corrected OR NOT coalesce((
            SELECT status = 'active' AND valid_to IS NULL AND expires_at IS NULL
            FROM memories_memory WHERE id = source.memory_id
        ), false)) OFFSET 0
    )
    OR message.role <> 'user'
        AND EXISTS (SELECT FROM memories_withdrawal WHERE owner_id = message.owner_id AND traced_at IS NULL OFFSET 0)
)"""

Hidden = Mapping[UUID, Sequence[Span]]
"""By message, in order and without overlaps. A message with nothing hidden is left out."""


def hidden_spans(message_ids: Iterable[UUID], as_of: datetime | None = None) -> Hidden:
    """What may not be shown of these messages. With `as_of`, what was superseded only later is shown."""
    ids = list(message_ids)
    if not ids:
        return {}
    # Until a withdrawal has been traced, any line of the assistant's may repeat it.
    untraced = Withdrawal.objects.filter(owner=OuterRef("owner"), traced_at=None).exclude(cause__in=LAPSES)
    suspect = Message.objects.filter(Exists(untraced), id__in=ids).exclude(role="user")
    return _by_message(
        _spans(Source.objects.filter(withdrawn(as_of)), ids).union(
            _spans(passages_in_force(as_of), ids), suspect.values_list("id", Value(0), Length("text")), all=True
        )
    )


def taken_back(message_ids: Iterable[UUID]) -> Hidden:
    """What may not be learned from or summarised: `hidden_spans`, less what is only held until it has been judged."""
    ids = list(message_ids)
    settled = _spans(passages_in_force().exclude(kind__in=HELD), ids)
    return _by_message(_spans(Source.objects.filter(withdrawn()), ids).union(settled, all=True)) if ids else {}


def withdrawn(as_of: datetime | None = None) -> Q:
    """The sources whose fact was corrected, deleted, quarantined, superseded or has expired."""
    now = timezone.now()
    gone = Q(memory=None) | Q(corrected=True) | Q(memory__expires_at__lte=now)
    gone |= Q(memory__status__in=[Status.DELETED, Status.QUARANTINED]) | Q(memory__valid_to__lte=as_of or now)
    return gone if as_of else gone | Q(memory__status=Status.SUPERSEDED)


def passages_in_force(as_of: datetime | None = None) -> QuerySet[HiddenPassage]:
    applies = Q(withdrawal__since__lte=timezone.now())
    if as_of:
        applies &= ~Q(withdrawal__cause=Withdrawal.Cause.SUPERSEDED) | Q(withdrawal__since__lte=as_of)
    return HiddenPassage.objects.filter(Q(withdrawal=None) | applies, released=False)


def shown(text: str, spans: Collection[tuple[int, int]]) -> str:
    """The text with a gap for each span, or nothing if no word is left."""
    if not spans:
        return text
    first, *rest = (part.of(text) for part in _between(text, spans))
    # Two gaps with only punctuation between them read as one.
    kept = [first, *filter(_has_words, rest[:-1]), rest[-1]]
    return GAP.join(kept) if any(map(_has_words, kept)) else ""


def visible_parts(text: str, spans: Collection[tuple[int, int]]) -> list[Span]:
    return [part for part in _between(text, spans) if _has_words(part.of(text))]


def blanked(text: str, spans: Collection[tuple[int, int]]) -> str:
    """The text with each span turned to line breaks, so that offsets into it still hold."""
    for start, end in merged(spans):
        text = text[:start] + "\n" * len(text[start:end]) + text[end:]
    return text


def _between(text: str, spans: Collection[tuple[int, int]]) -> list[Span]:
    edges = [0, *(min(edge, len(text)) for span in merged(spans) for edge in span), len(text)]
    return [Span(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True)]


def _has_words(text: str) -> bool:
    return any(character.isalnum() for character in text)


def _spans(rows: QuerySet[Source] | QuerySet[HiddenPassage], message_ids: list[UUID]) -> QuerySet:
    return rows.filter(message__in=message_ids).values_list("message_id", "start", "end")


def _by_message(rows: Iterable[tuple[UUID, int, int]]) -> Hidden:
    spans = defaultdict(list)
    for message_id, start, end in rows:
        if start < end:
            spans[message_id].append((start, end))
    return {message_id: merged(own) for message_id, own in spans.items()}
