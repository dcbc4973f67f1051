"""The memory list's filters, which the CSV export and bulk actions share. They live in the address."""

import re
from typing import Any

from django import forms
from django.contrib.postgres.fields import ArrayField
from django.db.models import (
    BooleanField,
    Case,
    ExpressionWrapper,
    F,
    Func,
    IntegerField,
    Q,
    QuerySet,
    UUIDField,
    Value,
    When,
)
from django.db.models.functions import Coalesce
from django.utils.translation import gettext_lazy as _

from memories.models import Memory, Status
from memories.models.subject import MAX_ID_LENGTH
from memories.recall import search_memories
from memories.store.access import Caller, owned_memories
from memories.store.filters import MemoryFilter
from memoryhub.console.forms import DayField, end_of, start_of
from memoryhub.console.labels import MEMORY_TYPES, STATUSES

SORTS = [sign + column for column in ("created_at", "updated_at", "importance") for sign in ("-", "")]
RELEVANCE = "relevance"
# Among everyone's memories, this many of the newest are ranked beside the best candidates.
NEWEST_OF_ALL = 1000
_EXACT = ("user_id", "agent_id", "memory_type", "namespace", "entity")


def matching(memories: QuerySet[Memory], text: str, *, one_person: bool = False) -> QuerySet[Memory]:
    """All that hold the words, and then the most similar. Each has its place as `relevance`, and `similar`."""
    ids = search_memories(memories, text) if one_person else search_memories(memories, text, newest=NEWEST_OF_ALL)
    place = Func(Value(ids, ArrayField(UUIDField())), F("id"), function="array_position", output_field=IntegerField())
    literal, unranked = _holding(text), len(ids) + 1
    found = memories.filter(literal | Q(id__in=ids)).annotate(similar=ExpressionWrapper(~literal, BooleanField()))
    return found.annotate(**{RELEVANCE: Coalesce(place, unranked) + Case(When(literal, then=0), default=unranked)})


def _holding(text: str) -> Q:
    """Each word is in the content. "cat" is not in "education", but Chinese has no spaces to go by."""
    condition = Q()
    for word in dict.fromkeys(text.split()):
        before = "(^|[^a-z0-9])" if word[0].isascii() and word[0].isalnum() else ""
        after = "($|[^a-z0-9])" if word[-1].isascii() and word[-1].isalnum() else ""
        condition &= Q(content__iregex=before + re.escape(word) + after)
    return condition


class MemoryFilterForm(forms.Form):
    q = forms.CharField(label=_("Search"), required=False, max_length=1000, widget=forms.SearchInput)
    user_id = forms.CharField(label=_("User id"), required=False, max_length=MAX_ID_LENGTH)
    memory_type = forms.CharField(label=_("Type"), required=False, max_length=64, widget=forms.Select)
    status = forms.ChoiceField(label=_("Status"), required=False, choices=STATUSES)
    agent_id = forms.CharField(label=_("Agent id"), required=False, max_length=MAX_ID_LENGTH)
    namespace = forms.CharField(label=_("Namespace"), required=False, max_length=MAX_ID_LENGTH)
    entity = forms.CharField(label=_("Tag"), required=False, max_length=MAX_ID_LENGTH)
    created_after = DayField(label=_("First day"), required=False)
    created_before = DayField(label=_("Last day"), required=False)
    person = forms.UUIDField(required=False, widget=forms.HiddenInput)
    sort = forms.ChoiceField(required=False, choices=[(sort, sort) for sort in SORTS], widget=forms.HiddenInput)

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        # A type is an open label, so one that is in the address is offered too.
        given = data.get("memory_type", "")
        self.fields["memory_type"].widget.choices = list(({given: given} | {"": _("Any")} | MEMORY_TYPES).items())

    @property
    def order(self) -> str:
        return self.cleaned_data.get("sort") or (RELEVANCE if self.cleaned_data.get("q") else "-created_at")

    def memories(self, caller: Caller) -> QuerySet[Memory]:
        rows, given = self._filtered(caller), self.cleaned_data
        one_person = bool(given.get("person") or given.get("user_id"))
        return matching(rows, given["q"], one_person=one_person) if given.get("q") else rows

    def exact_memories(self, caller: Caller) -> QuerySet[Memory]:
        """Without those that a search finds only similar."""
        rows = self._filtered(caller)
        return rows.filter(_holding(self.cleaned_data["q"])) if self.cleaned_data.get("q") else rows

    def _filtered(self, caller: Caller) -> QuerySet[Memory]:
        """A filter that can't be read matches nothing, so that a bulk action never reaches more than was meant."""
        if not self.is_valid():
            return Memory.objects.none()
        given = self.cleaned_data
        wanted = MemoryFilter(
            status=given["status"] or Status.ACTIVE,
            created_after=given["created_after"] and start_of(given["created_after"]),
            created_before=given["created_before"] and end_of(given["created_before"]),
            **{name: given[name] or None for name in _EXACT},
        )
        rows = owned_memories(caller).filter(wanted.condition())
        return rows.filter(owner=given["person"]) if given["person"] else rows
