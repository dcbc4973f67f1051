"""Hiding and releasing passages, and keeping what was made from them in step. Call these with the owners locked."""

from collections.abc import Collection, Iterable
from uuid import UUID

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from audit.log import Log
from memories.models import Memory, Message, Origin, Session, Source
from memories.models.passage import Passage
from memories.models.withdrawal import HiddenPassage, Withdrawal
from memories.store import index
from memories.store.lineage import outdate_derived
from memories.visibility.rule import HELD, LAPSES, passages_in_force
from memories.visibility.search import Found
from tenants.jobs import enqueue

Kind = HiddenPassage.Kind


def passage_of(message: Message, span: tuple[int, int], kind: str, withdrawal: Withdrawal | None) -> HiddenPassage:
    start, end = span
    return HiddenPassage(
        owner_id=message.owner_id, message_id=message.id, start=start, end=end, kind=kind, withdrawal=withdrawal
    )


def said_passages(withdrawal: Withdrawal, said: Iterable[Passage]) -> list[HiddenPassage]:
    return [
        HiddenPassage(owner_id=withdrawal.owner_id, withdrawal=withdrawal, kind=Kind.SAID, **passage._asdict())
        for passage in said
    ]


def echo_passages(withdrawal: Withdrawal, found: Iterable[Found]) -> list[HiddenPassage]:
    return [passage_of(one, echo.span, Kind.ECHO if echo.certain else Kind.DOUBTFUL, withdrawal) for one, echo in found]


def still_as_read(found: Collection[Found]) -> bool:
    """Whether no redaction has moved the offsets, and no message has gone, since these were found."""
    read = {(message.id, message.owner_id, message.text) for message, _ in found}
    stored = Message.objects.filter(id__in=[row[0] for row in read]).values_list("id", "owner_id", "text")
    return set(stored) == read


def hide(log: Log, passages: Collection[HiddenPassage]) -> list[HiddenPassage]:
    """Store those that are not stored yet, and give them."""
    place = ("withdrawal_id", "message_id", "start", "end")
    stored = HiddenPassage.objects.filter(message__in={one.message_id for one in passages}).exclude(kind__in=HELD)
    known = set(stored.values_list(*place))
    by_place = {tuple(getattr(one, name) for name in place): one for one in reversed(list(passages))}
    new = HiddenPassage.objects.bulk_create([one for key, one in by_place.items() if key not in known], batch_size=500)
    for owner_id in sorted({one.owner_id for one in new}):
        log.add("passages.hidden", owner_id, owner_id, count=sum(one.owner_id == owner_id for one in new))
    _follow({one.message_id for one in new})
    return new


def unhide(passages: QuerySet[HiddenPassage]) -> None:
    message_ids = set(passages.values_list("message_id", flat=True))
    passages.delete()
    _follow(message_ids)


def release(log: Log, passage: HiddenPassage) -> None:
    """Show it again, whichever withdrawals hid it."""
    same = HiddenPassage.objects.filter(message=passage.message_id, start=passage.start, end=passage.end)
    same.update(released=True)
    log.add("passage.released", passage.id, passage.owner_id, message_id=passage.message_id)
    _follow([passage.message_id])


def _follow(message_ids: Collection[UUID]) -> None:
    if message_ids:
        follow_learned(message_ids)
        outdate_summaries(Session.objects.filter(messages__in=message_ids))


def follow_learned(message_ids: Collection[UUID]) -> None:
    """A memory is stale for as long as all that it was learned from, or the question that it quotes, is hidden."""
    hidden = passages_in_force().filter(
        ~Q(withdrawal__cause__in=LAPSES),
        kind__in=(Kind.ECHO, Kind.DOUBTFUL, Kind.REQUEST, Kind.SECRET),
        message=OuterRef("message"),
        end__gt=OuterRef("start"),
    )
    own = Source.objects.filter(corrected=False, memory=OuterRef("id"))
    # A source with an empty span marks where the question begins.
    said, asked = own.filter(end__gt=F("start")), own.filter(end=F("start"))
    drawn = Source.objects.filter(corrected=False, message__in=message_ids).values("memory")
    learned = Memory.objects.filter(Exists(said), origin=Origin.EXTRACTED, id__in=drawn)
    supported = Exists(said.filter(~Exists(hidden.filter(start__lt=OuterRef("end"))))) & ~Exists(
        asked.filter(Exists(hidden.filter(start__lte=OuterRef("start"))))
    )
    changed = list(learned.alias(supported=supported).filter(stale=F("supported")))
    for memory in changed:
        memory.stale = not memory.stale
    if changed:
        Memory.objects.bulk_update(changed, ["stale"])
        index.refresh_memories(changed)
        outdate_derived(changed)


def outdate_summaries(sessions: QuerySet[Session]) -> None:
    summaries = list(Memory.objects.filter(id__in=sessions.values("summary_memory")))
    for memory in summaries:
        memory.stale = True
    if summaries:
        Memory.objects.bulk_update(summaries, ["stale"])
        index.refresh_memories(summaries)
        enqueue("rebuild_summary", once=True)
