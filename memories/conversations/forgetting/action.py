"""Forgetting what a topic means: its memories go to the trash, and the passages that said it are hidden."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from uuid import UUID

from django.db.models import F, Q, QuerySet

from audit.log import Log, audited
from memories.conversations.forgetting.targets import Candidate, clauses_of, meant
from memories.models import AccessScope, Memory, Message, Origin, Source, Status, Subject
from memories.models.withdrawal import Withdrawal
from memories.recall import search_memories
from memories.store.access import Caller, owned_memories
from memories.store.create import create_memories
from memories.store.drafts import Draft, prepare
from memories.store.drafts import Span as Cited
from memories.store.lifecycle import delete_memories
from memories.store.subjects import lock_subjects
from memories.text.key_words import key_words
from memories.text.sentences import Span
from memories.visibility import nearby, passages
from memories.visibility.meaning import Meaning
from memories.visibility.rule import blanked, taken_back, visible_parts
from memories.visibility.search import Passage
from memories.visibility.withdrawing import trace_on_commit
from tenants.errors import Conflict

REASON = "Asked to be forgotten."
MESSAGES_BY_WORDS, MEMORIES = 40, 20
LATEST_MESSAGES = 10
READ_CHARACTERS = 20_000


@dataclass(frozen=True)
class Reach:
    """Whose statements may be meant. A request in a conversation reaches only what its speaker said before it."""

    caller: Caller
    owner: Subject
    request: Message | None = None

    def messages(self) -> QuerySet[Message]:
        own = Message.objects.filter(self.caller.owned(), owner=self.owner).exclude(text="")
        if not self.request:
            return own
        earlier = Q(session=self.request.session_id, position__lt=self.request.position)
        earlier |= ~Q(session=self.request.session_id) & Q(created_at__lte=self.request.created_at)
        return own.filter(earlier, ~Q(role="user") | Q(name__in=["", self.request.name]))

    def memories(self) -> QuerySet[Memory]:
        """What the whole tenant relies on is not taken away by a word in a chat."""
        own = owned_memories(self.caller).filter(owner=self.owner).exclude(access_scope=AccessScope.GLOBAL)
        own = own.exclude(status=Status.DELETED).exclude(origin__in=[Origin.SUMMARY, Origin.DERIVED])
        if not self.request:
            return own
        own = own.filter(
            Q(valid_from__lte=self.request.created_at) | Q(sources__message__in=self.messages())
        ).distinct()
        return own.filter(speaker__in=["", "assistant", self.request.name]) if self.request.name else own


@dataclass
class Targets:
    """`texts` has each message's text as it was read."""

    passages: list[Passage] = field(default_factory=list)
    memory_ids: set[UUID] = field(default_factory=set)
    texts: dict[UUID, str] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.passages or self.memory_ids)

    def add(self, message: Message, spans: Collection[tuple[int, int]] | None = None) -> None:
        self.texts[message.id] = message.text
        self.passages += (Passage(message.id, *span) for span in ([(0, len(message.text))] if spans is None else spans))

    def memories(self, reach: Reach) -> list[Memory]:
        """Those named, and those that were drawn from the passages."""
        drawn = Source.objects.filter(message__in=self.texts, corrected=False).exclude(memory=None)
        spans = _by_message(self.passages)
        rows = drawn.values_list("memory", "message", "start", "end")
        ids = {memory_id for memory_id, message_id, *span in rows if _overlap(span, spans[message_id])}
        return list(
            Reach(reach.caller, reach.owner).memories().filter(id__in=ids | self.memory_ids).order_by("created_at")
        )


def find_targets(
    reach: Reach, topics: Sequence[str], meaning: Meaning, spared: Sequence[str] = (), *, sure: bool = False
) -> Targets:
    """Outside any transaction. A memory in the user's own words is found through the clause that said it."""
    own = reach.messages().filter(role="user")
    near = [*nearby.by_words([reach.owner.id], topics, MESSAGES_BY_WORDS)]
    near += (message_id for topic in topics for message_id in nearby.by_meaning(reach.owner.id, topic))
    latest = list(own.order_by("-created_at", "-position").values_list("id", "session")[:LATEST_MESSAGES])
    messages = own.only("text").in_bulk([*near, *(message_id for message_id, _ in latest)])
    just_before = latest[0][0] if latest and reach.request and latest[0][1] == reach.request.session_id else None
    # What was superseded can be forgotten too, and what is forgotten already must not pass the blame to the next best.
    candidates = [
        clause
        for message in messages.values()
        for clause in clauses_of(message.id, _without_requests(message), latest=message.id == just_before)
    ]
    found = {memory_id for topic in topics for memory_id in search_memories(reach.memories(), topic, MEMORIES)}
    found.update(reach.memories().order_by("-created_at").values_list("id", flat=True)[:MEMORIES])
    quoting = Source.objects.filter(message__in=messages, corrected=False, memory__origin=Origin.EXTRACTED)
    written = Memory.objects.filter(id__in=found).exclude(id__in=quoting.values("memory"))
    candidates += (
        Candidate(memory_id, text[:READ_CHARACTERS]) for memory_id, text in written.values_list("id", "content")
    )
    targets = Targets()
    for one in meant(topics, candidates, meaning, spared, sure=sure):
        if one.span:
            targets.add(messages[one.id], [one.span])
        else:
            targets.memory_ids.add(one.id)
    return targets


def everything(reach: Reach) -> Targets:
    targets = Targets(memory_ids=set(reach.memories().values_list("id", flat=True)))
    for message in reach.messages().only("text").iterator():
        targets.add(message)
    return targets


def forget(reach: Reach, targets: Targets) -> list[Memory]:
    """Gives the memories that it moved to the trash. Restoring one shows its passages again."""
    with audited(reach.caller.actor) as log:
        lock_subjects([reach.owner.id])
        stored = Message.objects.filter(id__in=targets.texts, owner=reach.owner).values_list("id", "text")
        if dict(stored) != targets.texts:
            raise Conflict("The user's messages changed meanwhile. Try again.", "messages_changed")
        memories, spans = targets.memories(reach), _by_message(targets.passages)
        for memory in memories:
            if memory.id not in targets.memory_ids and memory.origin == Origin.EXTRACTED:
                _keep_the_rest(reach.caller, memory, spans, targets.texts)
        deleted = delete_memories(reach.caller, [memory.id for memory in memories], REASON)
        _hide(log, reach, deleted, spans)
    return deleted


def _hide(log: Log, reach: Reach, deleted: Sequence[Memory], spans: dict[UUID, list[Span]]) -> None:
    """A message's passages go with the withdrawal of a memory drawn from it, or else with one of their own."""
    of_memory = Withdrawal.objects.filter(memory__in=deleted, cause=Withdrawal.Cause.DELETED)
    of_memory.update(request=reach.request)
    by_memory = {withdrawal.memory_id: withdrawal for withdrawal in of_memory}
    drawn = Source.objects.filter(memory__in=by_memory, message__in=spans).values_list(
        "message", "memory", "start", "end"
    )
    sources = defaultdict(list)
    for message_id, memory_id, start, end in drawn:
        sources[message_id].append((Span(start, end), by_memory[memory_id]))
    hidden, own, before = [], [], taken_back(spans)
    for message_id, wanted in spans.items():
        fresh = Withdrawal(owner=reach.owner, cause=Withdrawal.Cause.FORGOTTEN, request=reach.request)
        for span in wanted:
            nearest = min(sources[message_id], key=lambda source: abs(source[0].start - span.start), default=None)
            if nearest or not _covered(span, before.get(message_id, ())):
                hidden += passages.said_passages(nearest[1] if nearest else fresh, [Passage(message_id, *span)])
        own += [fresh] if hidden and hidden[-1].withdrawal is fresh else []
    for message_id, wanted in spans.items():
        log.add("message.forgotten", message_id, reach.owner.id, spans=wanted)
    trace_on_commit(Withdrawal.objects.bulk_create(own, batch_size=500))
    passages.hide(log, hidden)


def _keep_the_rest(caller: Caller, memory: Memory, spans: dict[UUID, list[Span]], texts: dict[UUID, str]) -> None:
    """Of a memory that holds two facts, the one that was not meant becomes a memory of its own."""
    for source in memory.sources.filter(message__in=spans, corrected=False, end__gt=F("start")):
        assert source.message_id
        text, going = (
            texts[source.message_id],
            [span for span in spans[source.message_id] if _overlap((source.start, source.end), [span])],
        )
        parts = visible_parts(text, [(0, source.start), *going, (source.end, len(text))])
        clauses = [
            one
            for part in parts
            for one in clauses_of(source.message_id, blanked(text, [(0, part.start), (part.end, len(text))]))
        ]
        if not (going and (rest := [one for one in clauses if one.span and len(key_words(one.text)) >= 2])):
            continue
        source.start, source.end = max(source.start, going[0].start), min(source.end, going[-1].end)
        source.save(update_fields=["start", "end"])
        if memory.status == Status.ACTIVE:
            create_memories(caller, prepare([_draft_like(memory, one) for one in rest], embed=False))


def _draft_like(memory: Memory, clause: Candidate) -> Draft:
    same = ("session_id", "namespace", "metadata", "memory_type", "importance", "confidence", "speaker", "valid_from")
    return Draft(
        memory.owner_id,
        clause.text.removeprefix("and ").strip(),
        agent=memory.agent_id,
        origin=Origin.EXTRACTED,
        spans=[Cited(clause.id, *clause.span or ())],
        **{name: getattr(memory, name) for name in same},
    )


def _without_requests(message: Message) -> str:
    requests = message.hidden_passages.filter(kind="request").values_list("start", "end")
    return blanked(message.text[:READ_CHARACTERS], list(requests))


def _by_message(found: Collection[Passage]) -> dict[UUID, list[Span]]:
    spans = defaultdict(list)
    for message_id, start, end in sorted(set(found)):
        spans[message_id].append(Span(start, end))
    return spans


def _overlap(span: Sequence[int], others: Collection[Span]) -> bool:
    return any(other.start < span[1] and span[0] < other.end for other in others)


def _covered(span: Span, others: Sequence[Span]) -> bool:
    return any(other.start <= span.start and span.end <= other.end for other in others)
