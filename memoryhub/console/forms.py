"""What the console's forms have in common."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime, time
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from memoryhub.console.refusals import explain
from tenants.errors import Forbidden, NotFound, Refusal

MAX_SEARCH = 1000


def posted(request: HttpRequest) -> QueryDict | None:
    return request.POST if request.method == "POST" else None


@contextmanager
def refusals_on(form: forms.BaseForm) -> Iterator[None]:
    """Show a refusal on the form, beside the field that it names, so that nothing typed is lost."""
    try:
        yield
    except (Forbidden, NotFound):
        raise
    except Refusal as refusal:
        path = refusal.detail.partition(":")[0]
        name = path.rpartition(".")[2]
        visible = name in form.fields and not form[name].is_hidden
        form.add_error(name if visible else None, explain(refusal).removeprefix(f"{path}: " if visible else ""))


def form_page(request: HttpRequest, form: forms.BaseForm, **context: Any) -> HttpResponse:
    """A page with one form. Takes `title`, `button`, `cancel` (an address), and optionally `intro` and `danger`."""
    layout = "console/layout.html" if hasattr(request, "role") else "console/frame.html"
    return render(request, "console/form.html", {"form": form, "layout": layout, **context})


def search_text(request: HttpRequest) -> str:
    return request.GET.get("q", "").replace("\0", "").strip()[:MAX_SEARCH]


def start_of(day: date) -> datetime:
    return timezone.make_aware(datetime.combine(day, time.min))


def end_of(day: date) -> datetime:
    return timezone.make_aware(datetime.combine(day, time.max))


class DayField(forms.DateField):
    widget = forms.DateInput({"type": "date"}, format="%Y-%m-%d")

    def validate(self, value: date | None) -> None:
        super().validate(value)
        # The first and last days of the calendar overflow when they are moved to UTC.
        if value and not 1900 <= value.year <= 9000:
            raise forms.ValidationError(self.error_messages["invalid"], code="invalid")


class TextField(forms.CharField):
    """Several lines. Browsers send line ends as CR LF, which would make every edit change every line."""

    widget = forms.Textarea({"rows": 4})

    def to_python(self, value: Any) -> str | None:
        return super().to_python(value.replace("\r\n", "\n") if isinstance(value, str) else value)


class Confirmation(forms.Form):
    """For what can't be undone."""

    understood = forms.BooleanField(label=_("I understand that this cannot be undone"))
