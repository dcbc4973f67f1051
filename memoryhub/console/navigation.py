"""The sidebar, and the tabs of the settings pages, in the order in which they are drawn."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.utils.translation import gettext_lazy as _

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


@dataclass(frozen=True)
class Entry:
    """`page` is a URL name. The entry is shown to those whom its view lets in, and marked on the pages below it."""

    label: "StrOrPromise"
    page: str
    icon: str = ""
    heading: "StrOrPromise" = ""


MEMORY, OVERSIGHT, MANAGE = _("Memory"), _("Oversight"), _("Manage")
SIDEBAR = [
    Entry(_("Overview"), "overview", "layout-dashboard", MEMORY),
    Entry(_("Memories"), "memories", "brain", MEMORY),
    Entry(_("People"), "people", "users", MEMORY),
    Entry(_("Teams"), "teams", "users-group", MEMORY),
    Entry(_("Documents"), "documents", "book", MEMORY),
    Entry(_("Skills"), "skills", "tool", MEMORY),
    Entry(_("Playground"), "playground", "flask", MEMORY),
    Entry(_("Review queue"), "review", "checklist", OVERSIGHT),
    Entry(_("Hidden passages"), "hidden", "eye-off", OVERSIGHT),
    Entry(_("Upkeep"), "upkeep", "recycle", OVERSIGHT),
    Entry(_("Audit log"), "audit", "history", OVERSIGHT),
    Entry(_("Privacy requests"), "privacy", "shield-lock", OVERSIGHT),
    Entry(_("Jobs"), "jobs", "list-check", MANAGE),
    Entry(_("Imports"), "imports", "file-import", MANAGE),
    Entry(_("Settings"), "settings", "settings", MANAGE),
]
SETTINGS_TABS = [
    Entry(_("General"), "settings"),
    Entry(_("Members"), "members"),
    Entry(_("Signing in"), "sign_in"),
    Entry(_("API keys"), "keys"),
    Entry(_("Assistants"), "assistants"),
    Entry(_("Upkeep"), "upkeep_policy"),
    Entry(_("Webhooks"), "webhooks"),
    Entry(_("Personal data"), "personal_data"),
    Entry(_("Retention"), "retention"),
    Entry(_("What is remembered"), "shaping"),
    Entry(_("Chat model"), "chat_model"),
    Entry(_("Limits"), "limits"),
]
