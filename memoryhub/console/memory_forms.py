"""Forms for adding and editing a memory. The store checks what they send, and its refusals are shown on them."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from memories.models import Version
from memories.models.subject import MAX_ID_LENGTH
from memories.store.fields import MAX_CONTENT, MAX_LENGTHS
from memoryhub.console.forms import TextField
from memoryhub.console.labels import ACCESS_SCOPES, MEMORY_TYPES


def split_tags(text: str, known: Sequence[str] = ()) -> list[str]:
    """A tag that is `known` stays whole, even if it holds a comma."""
    whole = [rf"\s*{re.escape(tag)}\s*(?=[,，、]|$)" for tag in sorted(known, key=len, reverse=True) if tag]
    tags = re.findall("|".join([*whole, "[^,，、]+"]), text)
    return list(dict.fromkeys(tag.strip() for tag in tags if tag.strip()))


class ReasonForm(forms.Form):
    reason = forms.CharField(label=_("Reason (optional)"), required=False, max_length=MAX_LENGTHS["reason"])


class _MemoryForm(forms.Form):
    content = TextField(label=_("What to remember"), max_length=MAX_CONTENT)
    memory_type = forms.CharField(label=_("Type"), initial="general", widget=forms.Select(choices=MEMORY_TYPES.items()))
    importance = forms.FloatField(label=_("Importance (0 to 1)"), initial=0.5, min_value=0, max_value=1)
    entities = forms.CharField(label=_("Tags, separated by commas"), required=False)
    pinned = forms.BooleanField(label=_("Pinned: never fades or is archived"), required=False)


class AddForm(_MemoryForm):
    user_id = forms.CharField(label=_("User id"), required=False, max_length=MAX_ID_LENGTH)
    agent_id = forms.CharField(
        label=_("Agent id"),
        required=False,
        max_length=MAX_ID_LENGTH,
        help_text=_("With no user id, the memory is the agent's own."),
    )
    access_scope = forms.ChoiceField(
        label=_("Who may recall it"), choices={scope: ACCESS_SCOPES[scope] for scope in ("private", "global")}
    )
    field_order = ["content", "user_id", "agent_id", "access_scope"]


class EditForm(_MemoryForm):
    """`base` is the version that the form was filled from; `version` is the newest that its user has seen."""

    summary = TextField(label=_("Summary"), required=False, max_length=MAX_CONTENT)
    reason = forms.CharField(label=_("Reason for the change"), max_length=MAX_LENGTHS["reason"])
    base = forms.IntegerField(widget=forms.HiddenInput)
    version = forms.IntegerField(widget=forms.HiddenInput)

    def __init__(self, data: Mapping[str, Any] | None, base: Version) -> None:
        said = base.snapshot
        self._tags = said["entities"]
        initial = {name: said[name] for name in ("memory_type", "importance", "pinned", "summary")}
        initial |= {"content": base.content, "entities": ", ".join(said["entities"])}
        super().__init__(data, initial=initial | {"base": base.number, "version": base.number})
        own_type = {said["memory_type"]: said["memory_type"]}
        self.fields["memory_type"].widget.choices = list((own_type | MEMORY_TYPES).items())
        self.fields["content"].widget.attrs["autofocus"] = True
        if not said["summary"]:
            del self.fields["summary"]

    def changes(self) -> dict[str, Any]:
        """Only what the user touched, so that saving after a conflict keeps a colleague's other changes."""
        touched = set(self.changed_data) - {"reason", "base", "version"}
        changes = {name: self.cleaned_data[name] for name in touched}
        return changes | ({"entities": split_tags(changes["entities"], self._tags)} if "entities" in changes else {})
