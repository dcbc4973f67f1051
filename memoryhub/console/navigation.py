"""The sidebar. A module in `pages` adds to it with a list named `navigation`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.db.models import TextChoices
from django.utils.translation import gettext_lazy as _

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


class Group(TextChoices):
    MEMORY = "memory", _("Memory")
    OVERSIGHT = "oversight", _("Oversight")
    MANAGE = "manage", _("Manage")
    # Drawn as the tabs of the settings pages, not in the sidebar.
    SETTINGS = "settings", _("Settings")


@dataclass(frozen=True)
class Entry:
    """`page` is a URL name. The entry is shown to those whom its view lets in, and marked on the pages below it."""

    group: Group
    order: int
    label: "StrOrPromise"
    page: str
    icon: str = ""
