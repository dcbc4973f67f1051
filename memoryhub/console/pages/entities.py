"""A person's entity graph, and merging entities."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from memories.knowledge.entities import Entity, Graph, graph_for, merge_entities, split_entity
from memories.models import Subject
from memoryhub.console.access import ACTION, ConsoleRequest, page, url_for
from memoryhub.console.forms import search_text
from memoryhub.console.knowledge.drawing import draw
from memoryhub.console.knowledge.words import KINDS, PREDICATES
from memoryhub.console.lookups import get_person, open_person
from memoryhub.console.masking import is_revealed, mask
from tenants.errors import Invalid
from tenants.models import Role

LISTED = 100
MAX_CHOICES = 1000


class MergeForm(forms.Form):
    into = forms.UUIDField()


@page(Role.AUDITOR)
def entities(request: ConsoleRequest, subject_id: UUID) -> HttpResponse:
    person, text = open_person(request.actor, subject_id, "entities"), search_text(request)
    graph = graph_for(request.caller, person)
    found = graph.named(text) if text else graph.entities
    context = {"rows": [(each, KINDS[each.kind]) for each in found[:LISTED]], "count": len(found), "text": text}
    return render(request, "console/knowledge/entities.html", context | _drawn(request, person, graph, None))


@page(Role.AUDITOR)
def entity(request: ConsoleRequest, subject_id: UUID, entity_id: UUID) -> HttpResponse:
    person = open_person(request.actor, subject_id, "entity")
    graph = graph_for(request.caller, person)
    found, revealed = graph.get(entity_id), is_revealed(request)
    others = [(each.id, mask(each.name, revealed=revealed)) for each in graph.entities if each is not found]
    context = {
        "entity": found,
        "kind": KINDS[found.kind],
        "links": [(link, PREDICATES.get(link.predicate, link.predicate)) for link in graph.links_of(found)[:LISTED]],
        "memories": graph.memories_of(found)[:LISTED],
        "others": sorted(others[:MAX_CHOICES], key=lambda other: other[1]),
    }
    return render(request, "console/knowledge/entity.html", context | _drawn(request, person, graph, found))


def _drawn(request: ConsoleRequest, person: Subject, graph: Graph, centre: Entity | None) -> dict[str, Any]:
    drawing, revealed = draw(graph, centre), is_revealed(request)
    names = (node.entity.name if node.entity else person.external_id or "" for node in drawing.nodes)
    nodes = [(node, mask(name, revealed=revealed)) for node, name in zip(drawing.nodes, names, strict=True)]
    return {"person": person, "drawing": drawing, "nodes": nodes, "kinds": KINDS}


@page(Role.EDITOR, ACTION)
def merge(request: ConsoleRequest, subject_id: UUID, entity_id: UUID) -> HttpResponse:
    graph, form = graph_for(request.caller, get_person(subject_id)), MergeForm(request.POST)
    if not form.is_valid():
        raise Invalid(str(_("Choose the entity to merge it with.")))
    merge_entities(request.caller, graph, entity_id, form.cleaned_data["into"])
    messages.success(request, _("Merged. Both names now lead to the same memories."))
    return redirect(url_for(request, "person_entity", subject_id, form.cleaned_data["into"]))


@page(Role.EDITOR, ACTION)
def split(request: ConsoleRequest, subject_id: UUID, entity_id: UUID) -> HttpResponse:
    """The alias is named by its place in the list, since the page may have shown it masked."""
    graph = graph_for(request.caller, get_person(subject_id))
    aliases = {str(number): alias for number, alias in enumerate(graph.get(entity_id).aliases)}
    split_entity(request.caller, graph, entity_id, aliases.get(request.POST.get("alias", ""), ""))
    messages.success(request, _("It is an entity of its own again."))
    return redirect(url_for(request, "person_entities", subject_id))
