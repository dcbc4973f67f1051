"""The entities that a user's memories name."""

from typing import Any
from uuid import UUID

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memories.knowledge.entities import Graph, graph_around, graph_for
from memories.store.subjects import find_subject
from memories.text.entities import Kind
from memoryhub.api.base import ApiView, operation
from memoryhub.api.fields import CallerId, Choice, Strict, Text, Time, Whole
from memoryhub.api.memories import ShownMemory, show_memories
from memoryhub.api.paging import PageQuery, page_of, paged_list
from tenants.models import Scope

MAX_NEIGHBOURS = 200


class Reader(Strict):
    user_id = CallerId()
    agent_id = CallerId()
    as_of = Time(required=False, help_text="The graph as it stood then.")


class EntitiesQuery(Reader, PageQuery):
    name = Text(required=False, max_length=256, help_text="Part of a name or an alias.")
    kind = Choice([kind.value for kind in Kind], required=False)


class EntityQuery(Reader):
    limit = Whole(default=50, min_value=1, max_value=200, help_text="How many of its memories, newest first.")


class NamedEntity(serializers.Serializer[Any]):
    entity_id = serializers.UUIDField(source="id")
    name = serializers.CharField()
    kind = serializers.CharField()


class ShownEntity(NamedEntity):
    aliases = serializers.ListField(child=serializers.CharField())
    memory_count = serializers.IntegerField()


class ShownRelation(serializers.Serializer[Any]):
    subject = NamedEntity(allow_null=True, help_text="Null is the user.")
    predicate = serializers.CharField()
    object = NamedEntity(allow_null=True, help_text="Null is the user.")
    ended = serializers.BooleanField(help_text="The memory says that it no longer holds.")
    memory_id = serializers.UUIDField()
    valid_from = Time()
    valid_to = Time(allow_null=True)


class ShownNeighbour(serializers.Serializer[Any]):
    entity_id = serializers.UUIDField(source="entity.id")
    name = serializers.CharField(source="entity.name")
    kind = serializers.CharField(source="entity.kind")
    shared_memories = serializers.IntegerField()
    relations = ShownRelation(many=True, source="links")


class EntityDetail(ShownEntity):
    memories = ShownMemory(many=True)
    relations = ShownRelation(many=True)
    neighbours = ShownNeighbour(many=True)


class GraphView(ApiView):
    def readers_graph(self) -> Graph:
        party = self.caller.party(self.query.get("user_id"), self.query.get("agent_id"))
        return graph_for(self.caller, find_subject(party.owner), self.query.get("as_of"))


class Entities(GraphView):
    @operation(Scope.READ, query=EntitiesQuery, reply=page_of(ShownEntity))
    def get(self, request: Request) -> Response:
        """The entities in the memories that a user or agent may recall, most mentioned first."""
        graph = self.readers_graph()
        entities = graph.named(self.query["name"]) if "name" in self.query else graph.entities
        entities = [entity for entity in entities if self.query.get("kind") in (None, entity.kind)]
        return Response(paged_list(entities, self.query, ShownEntity))


class OneEntity(GraphView):
    @operation(Scope.READ, query=EntityQuery, reply=EntityDetail)
    def get(self, request: Request, entity_id: UUID) -> Response:
        """An entity with its memories and neighbours: as the named user sees it, or else as its own audience does."""
        if self.query.keys() & {"user_id", "agent_id"}:
            graph = self.readers_graph()
        else:
            graph = graph_around(self.caller, entity_id, self.query.get("as_of"))
        entity = graph.get(entity_id)
        return Response(
            {
                **ShownEntity(entity).data,
                "entity_id": entity_id,
                "memories": show_memories(list(graph.memories_of(entity)[: self.query["limit"]])),
                "relations": ShownRelation(graph.links_of(entity)[:MAX_NEIGHBOURS], many=True).data,
                "neighbours": ShownNeighbour(graph.neighbours(entity)[:MAX_NEIGHBOURS], many=True).data,
            }
        )
