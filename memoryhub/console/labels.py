"""The words that pages use for the domain's enums. A value without one is shown as it is."""

from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

ROLES = {"owner": _("Owner"), "editor": _("Editor"), "auditor": _("Auditor")}
STATUSES = {
    "active": _("Active"),
    "superseded": _("Superseded"),
    "archived": _("Archived"),
    "quarantined": _("Quarantined"),
    "deleted": _("Deleted"),
}
MEMORY_TYPES = {
    "general": pgettext_lazy("memory type", "General"),
    "preference": _("Preference"),
    "fact": _("Fact"),
    "entity": _("Entity"),
    "event": _("Event"),
    "project": _("Project"),
    "task": _("Task"),
    "knowledge": _("Knowledge"),
    "error": _("Error"),
    "summary": _("Summary"),
    "reflection": _("Reflection"),
    "skill": _("Skill"),
}
ACCESS_SCOPES = {"private": _("Private"), "team": _("Team"), "global": _("Whole tenant")}
JOB_STATUSES = {"queued": _("Queued"), "running": _("Running"), "succeeded": _("Succeeded"), "failed": _("Failed")}
SPEAKERS = {"user": _("Person"), "assistant": _("Agent"), "agent": _("Agent"), "system": _("System"), "tool": _("Tool")}
ORIGINS = {
    "written": _("Written directly"),
    "imported": _("Imported"),
    "extracted": _("Learned from a conversation"),
    "derived": _("Derived from other memories"),
}
_LABELS = ROLES | STATUSES | MEMORY_TYPES | ACCESS_SCOPES | JOB_STATUSES | SPEAKERS | ORIGINS

TONES = {
    "active": "success",
    "succeeded": "success",
    "running": "info",
    "quarantined": "warning",
    "deleted": "error",
    "failed": "error",
}


def label(value: str) -> str:
    return str(_LABELS.get(value, value))


FIELDS = {
    "status": _("Status"),
    "memory_type": _("Type"),
    "summary": _("Summary"),
    "entities": _("Tags"),
    "importance": _("Importance"),
    "confidence": _("Confidence"),
    "pinned": _("Pinned"),
    "access_scope": _("Who may recall it"),
    "namespace": _("Namespace"),
    "key": _("Key"),
    "metadata": _("Metadata"),
    "valid_from": _("True from"),
    "valid_to": _("True until"),
    "expires_at": _("Expires"),
}
