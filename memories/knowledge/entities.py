"""The entity graph as one reader sees it. Names, aliases, counts and links all come from memories they may see."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID, uuid4

from django.db.models import QuerySet

from audit.log import audited
from memories.knowledge.reader import recallable
from memories.models import Memory, Subject
from memories.models.entity import Mention, Relation
from memories.store.access import Caller
from memories.store.subjects import lock_subjects
from memories.text.entities import ALIAS, Kind, name_key
from tenants.errors import Invalid, NotFound
from tenants.lookup import first_or_404
from tenants.models import Scope

MAX_MENTIONS = 20_000


@dataclass(eq=False)
class Entity:
    id: UUID
    spellings: Counter[str] = field(default_factory=Counter)
    kinds: Counter[str] = field(default_factory=Counter)
    memory_ids: set[UUID] = field(default_factory=set)
    stored_ids: set[UUID] = field(default_factory=set)
    """Its ids in each audience, and those of the names that a memory calls its aliases."""

    @property
    def name(self) -> str:
        return max(self.spellings, key=lambda spelling: (self.spellings[spelling], len(spelling), spelling))

    @property
    def memory_count(self) -> int:
        return len(self.memory_ids)

    @property
    def aliases(self) -> list[str]:
        return sorted(self.spellings.keys() - {self.name})

    @property
    def kind(self) -> str:
        return max(self.kinds, key=lambda kind: (kind != Kind.THING, self.kinds[kind], kind))


@dataclass(frozen=True)
class Link:
    """A relation between two entities. An end that is None is the reader."""

    subject: Entity | None
    predicate: str
    object: Entity | None
    ended: bool
    memory_id: UUID
    valid_from: datetime
    valid_to: datetime | None


@dataclass(frozen=True)
class Neighbour:
    entity: Entity
    shared_memories: int
    links: list[Link]


class Graph:
    """Mentions are one entity when they share a key or a stored id, or when a visible memory says so."""

    def __init__(self, memories: QuerySet[Memory], reader: Subject | None = None) -> None:
        self.memories = memories
        mentions = list(Mention.objects.filter(memory__in=memories).order_by("-id")[:MAX_MENTIONS])[::-1]
        relations = Relation.objects.filter(memory__in=memories).select_related("memory").order_by("-id")
        dated = ("subject", "predicate", "object", "ended", "memory__owner", "memory__valid_from", "memory__valid_to")
        stated = list(relations.only(*dated)[:MAX_MENTIONS])
        self._by_key = _group(mentions, [row for row in stated if row.predicate == ALIAS])
        self.entities = sorted(set(self._by_key.values()), key=lambda entity: (-entity.memory_count, entity.id))
        self.links = [link for row in stated if (link := self._link(row, reader))]

    def get(self, entity_id: UUID) -> Entity:
        for entity in self.entities:
            if entity_id in entity.stored_ids:
                return entity
        raise NotFound("There is no such entity.")

    def named(self, text: str) -> list[Entity]:
        wanted = name_key(text)
        found = {entity for key, entity in self._by_key.items() if wanted in key}
        return [entity for entity in self.entities if entity in found]

    def links_of(self, entity: Entity) -> list[Link]:
        return [link for link in self.links if entity in (link.subject, link.object)]

    def neighbours(self, entity: Entity) -> list[Neighbour]:
        """The entities that share a memory with this one, those with a typed relation first."""
        links = defaultdict(list)
        for link in self.links_of(entity):
            links[link.object if link.subject is entity else link.subject].append(link)
        near = [
            Neighbour(other, shared, links[other])
            for other in self.entities
            if other is not entity and (shared := len(other.memory_ids & entity.memory_ids))
        ]
        return sorted(near, key=lambda neighbour: (not neighbour.links, -neighbour.shared_memories))

    def memories_of(self, entity: Entity) -> QuerySet[Memory]:
        memories = self.memories.filter(id__in=entity.memory_ids).select_related("owner", "agent", "audience")
        return memories.order_by("-valid_from", "id")

    def _link(self, row: Relation, reader: Subject | None) -> Link | None:
        # In a teammate's memory, "I" is the teammate, who is no entity here.
        is_readers = reader is not None and row.memory.owner_id == reader.id
        ends = [self._by_key.get(key) for key in (row.subject, row.object)]
        known = all(end or (not key and is_readers) for end, key in zip(ends, (row.subject, row.object), strict=True))
        if row.predicate == ALIAS or not known or ends[0] is ends[1]:
            return None
        memory = row.memory
        return Link(ends[0], row.predicate, ends[1], row.ended, memory.id, memory.valid_from, memory.valid_to)


def graph_for(caller: Caller, reader: Subject | None, as_of: datetime | None = None) -> Graph:
    return Graph(recallable(caller, reader, as_of), reader)


def graph_around(caller: Caller, entity_id: UUID, as_of: datetime | None = None) -> Graph:
    """The graph of the entity's own audience, for a call that names no reader. A key bound to a user is its reader."""
    if caller.bound_user:
        return graph_for(caller, caller.bound_user, as_of)
    mention = first_or_404(
        Mention.objects.filter(entity_id=entity_id, audience__erased_at=None).select_related("audience"),
        "There is no such entity.",
    )
    if mention.audience.kind in (Subject.Kind.USER, Subject.Kind.AGENT):
        return graph_for(caller, mention.audience, as_of)
    memories = Memory.objects.current(as_of).filter(audience=mention.audience, owner__erased_at=None)
    is_for_everyone = mention.audience.kind == Subject.Kind.TENANT
    return Graph(memories if is_for_everyone else memories.filter(caller.owned()))


def merge_entities(caller: Caller, graph: Graph, entity_id: UUID, into_id: UUID) -> None:
    """Make two entities one, in each audience that knows both. Later mentions of either name follow."""
    caller.require(Scope.ADMIN)
    entity, into = graph.get(entity_id), graph.get(into_id)
    if entity is into:
        raise Invalid("entity_id: these are the same entity already.")
    with audited(caller.actor) as log:
        targets = dict(Mention.objects.filter(entity_id__in=into.stored_ids).values_list("audience_id", "entity_id"))
        mentions = Mention.objects.filter(entity_id__in=entity.stored_ids, audience__in=targets)
        audience_ids = lock_subjects(mentions.values_list("audience_id", flat=True))
        if not audience_ids:
            raise Invalid("entity_id: the two are known only in different scopes. Merge within one scope.")
        for audience_id in audience_ids:
            moved = mentions.filter(audience=audience_id).update(entity_id=targets[audience_id])
            log.add("entity.merged", entity.id, audience_id, into=targets[audience_id], mentions=moved)


def split_entity(caller: Caller, graph: Graph, entity_id: UUID, name: str) -> None:
    """Undo a merge: make one of an entity's names an entity of its own again."""
    caller.require(Scope.ADMIN)
    entity, key = graph.get(entity_id), name_key(name)
    with audited(caller.actor) as log:
        mentions = Mention.objects.filter(entity_id__in=entity.stored_ids)
        merged = mentions.filter(key=key, entity_id__in=mentions.exclude(key=key).values("entity_id"))
        audience_ids = lock_subjects(merged.values_list("audience_id", flat=True))
        if not audience_ids:
            raise Invalid("name: no merge joined this name to the entity. If a memory calls it an alias, edit that.")
        for audience_id in audience_ids:
            moved = mentions.filter(key=key, audience=audience_id).update(entity_id=uuid4())
            log.add("entity.split", entity.id, audience_id, mentions=moved)


def _group(mentions: list[Mention], aliases: list[Relation]) -> dict[str, Entity]:
    parents: dict[str | UUID, str | UUID] = {}

    def root(node: str | UUID) -> str | UUID:
        while (parent := parents.setdefault(node, node)) != node:
            parents[node] = node = parents[parent]
        return node

    pairs: list[tuple[str, str | UUID]] = [(mention.key, mention.entity_id) for mention in mentions]
    for first, second in [*pairs, *((alias.subject, alias.object) for alias in aliases if alias.subject)]:
        parents[root(second)] = root(first)
    entities: dict[str | UUID, Entity] = {}
    for mention in mentions:
        entity = entities.get(root(mention.key)) or entities.setdefault(root(mention.key), Entity(mention.entity_id))
        entity.spellings[mention.name] += 1
        entity.kinds[mention.kind] += 1
        entity.memory_ids.add(mention.memory_id)
        entity.stored_ids.add(mention.entity_id)
    return {mention.key: entities[root(mention.key)] for mention in mentions}
