"""Finding the passages and memories that a request to forget means."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from uuid import UUID

from django.db.models import F, Q, QuerySet

from memories.conversations.forgetting import wording
from memories.conversations.forgetting.matching import Candidate, Wanted, clauses_of, meant
from memories.models import AccessScope, Memory, Message, Origin, Source, Status, Subject
from memories.models.withdrawal import HiddenPassage
from memories.recall import search_memories
from memories.store.access import Caller, owned_memories
from memories.text.sentences import Span, merged
from memories.text.topics import topic_of
from memories.visibility import nearby
from memories.visibility.meaning import Meaning
from memories.visibility.rule import blanked, visible_parts

MESSAGES_BY_WORDS, LATEST_MESSAGES, RECENT_MESSAGES, MEMORIES, IN_FIELD = 40, 10, 4, 20, 200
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
    """`spans` are the passages by message, and `texts` has each of those messages as it was read."""

    spans: dict[UUID, list[Span]] = field(default_factory=dict)
    texts: dict[UUID, str] = field(default_factory=dict)
    memory_ids: set[UUID] = field(default_factory=set)

    def __bool__(self) -> bool:
        return bool(self.spans or self.memory_ids)

    def add(self, message: Message, spans: Iterable[tuple[int, int]] | None = None) -> None:
        """All of the message, unless `spans` are given."""
        new = [(0, len(message.text))] if spans is None else spans
        self.spans[message.id], self.texts[message.id] = merged([*self.spans.get(message.id, ()), *new]), message.text

    def update(self, other: "Targets") -> None:
        self.memory_ids |= other.memory_ids
        self.texts |= other.texts
        self.spans |= {key: merged([*self.spans.get(key, ()), *spans]) for key, spans in other.spans.items()}

    def spare(self, other: "Targets", reach: Reach) -> None:
        """The replies to those passages are spared too. What they repeat of the rest is then found as an echo."""
        self.memory_ids -= {memory.id for memory in other.memories(reach)}
        replies = nearby.with_prompts(reach.messages().exclude(role="user")).filter(Q(prompt_id__in=list(other.spans)))
        spared = {key: [Span(0, len(text))] for key, text in replies.values_list("id", "text")} | other.spans
        for key in spared.keys() & self.spans.keys():
            untouched = visible_parts(self.texts[key], self.spans[key])
            self.spans[key] = visible_parts(self.texts[key], [*untouched, *spared[key]])
            if not self.spans[key]:
                del self.spans[key], self.texts[key]

    def memories(self, reach: Reach) -> list[Memory]:
        """Those named, and those that were drawn from the passages."""
        drawn = Source.objects.filter(message__in=self.spans, corrected=False).exclude(memory=None)
        ids = self.memory_ids | {
            memory_id
            for memory_id, message_id, start, end in drawn.values_list("memory", "message", "start", "end")
            if Span(start, end).overlaps(self.spans[message_id])
        }
        return list(Reach(reach.caller, reach.owner).memories().filter(id__in=ids).order_by("created_at"))


def everything(reach: Reach) -> Targets:
    return replace(all_of(reach.messages()), memory_ids=set(reach.memories().values_list("id", flat=True)))


def all_of(messages: QuerySet[Message]) -> Targets:
    targets = Targets()
    for message in messages.only("text").iterator():
        targets.add(message)
    return targets


def find_targets(reach: Reach, wanted: Wanted, meaning: Meaning) -> Targets:
    """Call it outside any transaction.

    What is hidden already is among the candidates, or a request that is made twice would take the next best.
    """
    own = reach.messages().filter(role="user")
    near = nearby.by_words([reach.owner.id], wanted.topics, MESSAGES_BY_WORDS)
    near += (message_id for topic in wanted.topics for message_id in nearby.by_meaning(reach.owner.id, topic))
    in_field = reach.memories().filter(topic__in=set(map(wording.field_of, wanted.topics)) - {None})
    near += own.filter(uses__memory__in=in_field).values_list("id", flat=True)[:IN_FIELD]
    latest = list(own.order_by("-created_at", "-position").values_list("id", flat=True)[:LATEST_MESSAGES])
    in_chat = own.filter(session=reach.request.session_id) if reach.request else own.none()
    first = list(in_chat.order_by("position").values_list("id", flat=True)[:1])
    found = nearby.with_prompts(own).filter(id__in=[*near, *latest, *first]).order_by("created_at", "position")
    messages = {message.id: message for message in found}
    candidates = [
        *_written(reach, wanted, messages, in_field),
        *_clauses(messages.values(), latest * bool(reach.request), first),
    ]
    targets = Targets()
    for one in meant(wanted, candidates, meaning):
        if one.span:
            targets.add(messages[one.id], [one.span])
        else:
            targets.memory_ids.add(one.id)
    return targets


def _clauses(messages: Collection[Message], latest: list[UUID], first: list[UUID]) -> Iterable[Candidate]:
    drawn: dict[UUID, dict[Span, tuple[UUID, str]]] = defaultdict(dict)
    sources = Source.objects.filter(message__in=messages, end__gt=F("start")).exclude(memory=None)
    for one in sources.values_list("message", "memory", "memory__topic", "start", "end", named=True):
        drawn[one.message][Span(one.start, one.end)] = one.memory, one.memory__topic
    requests = defaultdict(list)
    asking = HiddenPassage.objects.filter(message__in=messages, kind=HiddenPassage.Kind.REQUEST)
    for message_id, start, end in asking.values_list("message", "start", "end"):
        requests[message_id].append((start, end))
    for message in messages:
        text = blanked(message.text[:READ_CHARACTERS], requests[message.id])
        around = {"latest": [message.id] == latest[:1], "recent": message.id in latest[:RECENT_MESSAGES]}
        for clause in clauses_of(message.id, text, drawn[message.id]):
            yield replace(clause, follows=message.prompt_id, first=message.id in first, **around)  # type: ignore[attr-defined, arg-type]


def _written(
    reach: Reach, wanted: Wanted, message_ids: Collection[UUID], in_field: QuerySet[Memory]
) -> Iterable[Candidate]:
    """A memory in the user's own words is found through the clause that said it. These are the others."""
    found = {memory_id for topic in wanted.topics for memory_id in search_memories(reach.memories(), topic, MEMORIES)}
    found.update(reach.memories().order_by("-created_at").values_list("id", flat=True)[:MEMORIES])
    found.update(in_field.values_list("id", flat=True)[:IN_FIELD])
    trash = owned_memories(reach.caller).filter(owner=reach.owner, status=Status.DELETED).order_by("-deleted_at")
    found.update(trash.values_list("id", flat=True)[:MEMORIES])
    quoting = Source.objects.filter(message__in=message_ids, corrected=False, memory__origin=Origin.EXTRACTED)
    written = Memory.objects.filter(id__in=found).exclude(id__in=quoting.values("memory"))
    rows = written.values_list("id", "content", "topic")
    return (Candidate(key, text[:READ_CHARACTERS], field=topic or topic_of(text)) for key, text, topic in rows)
