"""The memory list's filters, which the CSV export and bulk actions share. They live in the address."""

from typing import Any

from django import forms
from django.contrib.postgres.fields import ArrayField
from django.db.models import F, Func, IntegerField, QuerySet, UUIDField, Value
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
# Among everyone's memories, this many are searched by meaning, and the rest by keywords.
NEWEST_OF_ALL = 1000
_EXACT = ("user_id", "agent_id", "memory_type", "namespace", "entity")


def matching(memories: QuerySet[Memory], text: str, *, one_person: bool = False) -> QuerySet[Memory]:
    """The best matches by keyword and meaning, each with its place as `relevance`."""
    ids = search_memories(memories, text) if one_person else search_memories(memories, text, newest=NEWEST_OF_ALL)
    place = Func(Value(ids, ArrayField(UUIDField())), F("id"), function="array_position", output_field=IntegerField())
    return memories.filter(id__in=ids).annotate(**{RELEVANCE: place})


class MemoryFilters(forms.Form):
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
        """A filter that can't be read matches nothing, so that a bulk action never reaches more than was meant."""
        if not self.is_valid():
            return Memory.objects.annotate(**{RELEVANCE: Value(0)}).none()
        given = self.cleaned_data
        wanted = MemoryFilter(
            status=given["status"] or Status.ACTIVE,
            created_after=given["created_after"] and start_of(given["created_after"]),
            created_before=given["created_before"] and end_of(given["created_before"]),
            **{name: given[name] or None for name in _EXACT},
        )
        rows = owned_memories(caller).filter(wanted.condition())
        rows = rows.filter(owner=given["person"]) if given["person"] else rows
        one_person = bool(given["person"] or given["user_id"])
        return matching(rows, given["q"], one_person=one_person) if given["q"] else rows
