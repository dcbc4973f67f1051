"""Tags for the console's templates. People's text goes through `shown`, which escapes and masks it."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import takewhile
from typing import Any

from django import template
from django.forms import BoundField
from django.templatetags.static import static
from django.urls import resolve
from django.utils import formats, timezone
from django.utils.html import escape, format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from memoryhub.console import labels, vocabulary
from memoryhub.console.access import ConsoleRequest, has_role, url_for
from memoryhub.console.diff import diff
from memoryhub.console.import_words import explain_reason
from memoryhub.console.masking import DOTS, Stretch, is_revealed, mask, stretches
from memoryhub.console.navigation import SETTINGS_TABS, SIDEBAR, Entry
from memoryhub.console.refusals import explain_failure
from tenants.models import Role

register = template.Library()
register.filter("label", labels.label)
register.filter("word", vocabulary.word)
register.filter("revealed", is_revealed)

_CONTROL_CLASSES = {"checkbox": "form-check-input", "select": "form-select"}
_AROUND = 300
_DIFF_TAGS = {"same": "span", "removed": "del", "added": "ins"}


@register.simple_tag
def icon(name: str, extra: str = "") -> SafeString:
    sprite = static("vendor/tabler-icons/sprite.svg")
    return format_html('<svg class="icon {}" aria-hidden="true"><use href="{}#{}"/></svg>', extra, sprite, name)


@register.filter
def styled(field: BoundField) -> SafeString:
    classes = _CONTROL_CLASSES.get(field.widget_type, "form-control")
    return field.as_widget(attrs={"class": f"{classes} is-invalid" if field.errors else classes})


@register.simple_tag(takes_context=True)
def page_url(context: template.RequestContext, name: str, *args: object, **query: Any) -> str:
    return url_for(context["request"], name, *args, **query)


@register.filter
def can(request: Any, role: str) -> bool:
    return has_role(request, Role(role))


@register.filter
def chip(value: str) -> SafeString:
    tone = f" tone-{labels.TONES[value]}" if value in labels.TONES else ""
    return format_html('<span class="chip{}">{}</span>', tone, labels.label(mask(value)))


@register.filter
def cause(error: dict[str, str]) -> str:
    """Why a job failed."""
    code, detail = error["code"], error["detail"]
    return explain_reason(detail) if code == "unreadable_file" else explain_failure(code, detail)


@register.filter
def when(moment: datetime | None) -> SafeString | str:
    """A time in the tenant's zone, with its seconds and offset on hover."""
    if not moment:
        return "—"
    local = timezone.localtime(moment)
    exact = local.isoformat(timespec="seconds")
    return format_html('<time datetime="{0}" title="{0}">{1}</time>', exact, formats.date_format(local, "Y-m-d H:i"))


@register.simple_tag(takes_context=True)
def shown(context: template.RequestContext, value: Any, limit: int = 0, marks: Sequence[tuple[int, int]] = ()) -> str:
    """Text or JSON, masked, with `marks` highlighted, and cut to `limit` characters if one is given."""
    text = value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False, indent=2)
    drawn, room = [], limit or len(text) * len(DOTS)
    for stretch in stretches(text, revealed=is_revealed(context["request"]), marks=marks):
        drawn.append(_draw(stretch, room))
        room -= len(stretch.text)
        if room < 0:
            drawn.append(escape("…"))
            break
    return SafeString("".join(drawn))


@register.simple_tag(takes_context=True)
def passage(context: template.RequestContext, text: str, start: int, end: int) -> str:
    """Part of a text. The whole is masked first, so that a cut can't hide personal data from detection."""
    parts = stretches(text, revealed=is_revealed(context["request"]), marks=[(start, end)])
    return SafeString("".join(_draw(replace(part, marked=False), len(part.text)) for part in parts if part.marked))


@register.simple_tag(takes_context=True)
def around(context: template.RequestContext, text: str, start: int, end: int) -> str:
    """Part of a text, highlighted, with a little of what comes before and after it."""
    drawn, position = [], 0
    parts = list(stretches(text, revealed=is_revealed(context["request"]), marks=[(start, end)]))
    first = sum(len(part.text) for part in takewhile(lambda part: not part.marked, parts))
    low, high = first - _AROUND, first + sum(len(part.text) for part in parts if part.marked) + _AROUND
    for part in parts:
        if kept := part.text[max(low - position, 0) : max(high - position, 0)]:
            drawn.append(_draw(replace(part, text=kept), len(kept)))
        position += len(part.text)
    return SafeString("…" * (low > 0) + "".join(drawn) + "…" * (high < position))


@register.filter
def brief(value: Any) -> str:
    """A field's value in a version's list of changes."""
    if value in (None, "", [], {}):
        return "—"
    if isinstance(value, bool):
        return _("Yes") if value else _("No")
    if isinstance(value, str):
        with suppress(ValueError, OverflowError):
            return f"{timezone.localtime(datetime.fromisoformat(value)):%Y-%m-%d %H:%M}"
        return labels.label(value)
    return ", ".join(value) if isinstance(value, list) else json.dumps(value, ensure_ascii=False)


def _draw(stretch: Stretch, room: int) -> SafeString:
    html = escape(stretch.text[:room])
    if stretch.masked:
        html = format_html('<span class="masked" title="{}">{}</span>', _("Personal data, masked"), html)
    return format_html("<mark>{}</mark>", html) if stretch.marked else html


@register.simple_tag(takes_context=True)
def changes(context: template.RequestContext, old: str, new: str) -> SafeString:
    revealed = is_revealed(context["request"])
    pieces = diff(mask(old, revealed=revealed), mask(new, revealed=revealed))
    rows = ((_DIFF_TAGS[piece.kind], "has-masked" if DOTS in piece.text else "", piece.text) for piece in pieces)
    return format_html_join("", '<{0} class="{1}">{2}</{0}>', rows)


@dataclass(frozen=True)
class Link:
    entry: Entry
    address: str
    current: bool


@register.simple_tag(takes_context=True)
def menu(context: template.RequestContext, settings: bool = False) -> list[Link]:
    """The sidebar's entries that this member may open, or the tabs of the settings pages."""
    request = context["request"]
    return [
        link
        for link in _links(request, SETTINGS_TABS if settings else SIDEBAR)
        if has_role(request, resolve(link.address).func.role)  # type: ignore[attr-defined]
    ]


@register.simple_tag(takes_context=True)
def section(context: template.RequestContext) -> str:
    """The sidebar's name for the part of the console that the page is in."""
    return next(str(link.entry.label) for link in _links(context["request"], SIDEBAR) if link.current)


def _links(request: ConsoleRequest, entries: list[Entry]) -> list[Link]:
    addresses = {entry: url_for(request, entry.page) for entry in entries}
    current = max((address for address in addresses.values() if request.path.startswith(address)), key=len, default="")
    return [Link(entry, address, address == current) for entry, address in addresses.items()]
