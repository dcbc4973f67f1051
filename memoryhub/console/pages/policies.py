"""Settings: the time zone, the personal-data policy, retention, limits and the chat model."""

import zoneinfo
from functools import cache
from typing import Any, ClassVar

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from memories.privacy import apply_policy
from memories.providers.chat import try_chat_model
from memories.providers.chat.policy import ChatPolicy
from memories.providers.chat.selection import monthly_token_cap
from memories.providers.chat.usage import tokens_used_this_month, tokens_used_today, usage_by_month
from memories.providers.prompts.extraction import Extraction, extraction_prompt
from memories.providers.prompts.formats import with_shape
from memories.text.token_count import count_tokens
from memoryhub.console.access import FORM, ConsoleRequest, freshly_signed_in, page, url_for
from memoryhub.console.forms import Confirmation, TextField, form_page, posted, refusals_on
from memoryhub.console.refusals import explain_failure
from tenants.models import Role
from tenants.policies import change_policies, show_policies


@cache
def _zones() -> list[tuple[str, str]]:
    return [(name, name) for name in sorted(zoneinfo.available_timezones())]


def _treatment(label: Any) -> forms.ChoiceField:
    choices = {"allow": _("Store it"), "mask": _("Mask it, and store the rest"), "reject": _("Refuse the write")}
    return forms.ChoiceField(label=label, choices=choices)


def _number(label: Any, unset: Any = "") -> forms.IntegerField:
    """`unset` says what an empty field means. Without it, a number is required."""
    return forms.IntegerField(label=label, min_value=0, required=not unset, help_text=unset)


class PolicyForm(forms.Form):
    """Its fields are those of one section of the tenant's settings, which checks their values."""

    section: ClassVar[str] = ""
    template: ClassVar[str] = "console/settings/policy.html"
    intro: ClassVar[Any] = ""

    def context(self) -> dict[str, Any]:
        return {"form": self}


class GeneralForm(PolicyForm):
    intro = _("Pages show times in this zone, and a time that is sent with no offset is read in it.")
    time_zone = forms.ChoiceField(label=_("Time zone"), choices=_zones)


class PersonalDataForm(PolicyForm):
    section = "personal_data"
    template = "console/settings/personal_data.html"
    intro = _("What happens to each kind on its way in, before it is stored and before any model sees it.")
    email = _treatment(_("E-mail addresses"))
    phone = _treatment(_("Phone numbers"))
    ip = _treatment(_("IP addresses"))
    iban = _treatment(_("Bank accounts (IBAN)"))
    card = _treatment(_("Payment cards"))
    cn_id = _treatment(_("Chinese resident IDs"))
    ssn = _treatment(_("US social security numbers"))
    secret = _treatment(_("Passwords, tokens and API keys"))


class RetentionForm(PolicyForm):
    section = "retention"
    intro = _("How many days each kind is kept. What is older is removed for good, unless it is under a legal hold.")
    messages_days = _number(_("Messages"), _("Leave it empty to keep them until they are erased."))
    trash_days = _number(_("Deleted memories"))
    recall_log_days = _number(_("The log of recalls"))
    exports_days = _number(_("Exports"))


class LimitsForm(PolicyForm):
    section = "limits"
    intro = _("The installation's operator may have set lower ones.")
    requests_per_minute = _number(_("Requests a minute, for each key"), _("Leave it empty for no limit."))
    requests_per_day = _number(_("Requests a day, for all keys"), _("Leave it empty for no limit."))
    max_memories = _number(_("Stored memories"), _("Leave it empty for no limit."))


class SignInForm(PolicyForm):
    section = "sign_in"
    intro = _("What members must do before they can open this tenant. It applies at once, to you too.")
    require_two_step = forms.BooleanField(label=_("Require a code from an authenticator app"), required=False)
    require_single_sign_on = forms.BooleanField(label=_("Require single sign-on"), required=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not settings.MEMORYHUB_OIDC_ISSUER:
            self.fields["require_single_sign_on"].disabled = True
            self.fields["require_single_sign_on"].help_text = _("The installation has no OpenID Connect provider.")


class AssistantsForm(PolicyForm):
    section = "oauth"
    intro = _("A user can connect an assistant of their choice by MCP. Each connection is listed with the API keys.")
    enabled = forms.BooleanField(
        label=_("Let users connect assistants"),
        required=False,
        help_text=_("An assistant recalls all that its user can, team and global memories too. Off stops them all."),
    )


# A call that would pass a cap is not made, so calls stop short of it: by the prompt's fixed part and a short turn.
SMALLEST_CALL = count_tokens(with_shape(extraction_prompt([], []), Extraction)[0]["content"]) + 100
_CAP_HELP = _("Past it, the model is not called. Leave it empty for no limit.")


class ChatModelForm(PolicyForm):
    section = "chat_model"
    template = "console/settings/chat_model.html"
    intro = _("A chat model improves extraction and summaries. Without one, that work is done on this server.")
    enabled = forms.BooleanField(label=_("Let a chat model read this tenant's conversations"), required=False)
    base_url = forms.CharField(
        label=_("Base URL"),
        required=False,
        help_text=_("An OpenAI-compatible endpoint. Leave it empty for the installation's model."),
    )
    model = forms.CharField(label=_("Model"), required=False)
    api_key = forms.CharField(
        label=_("API key"),
        required=False,
        help_text=_("Stored encrypted and never shown. Enter it again when you change the base URL."),
        widget=forms.PasswordInput({"autocomplete": "new-password"}, render_value=True),
    )
    extra_body = forms.JSONField(
        label=_("Extra fields"),
        required=False,
        help_text=_('A JSON object for each request to this base URL, such as {"enable_thinking": false}.'),
        widget=forms.TextInput,
    )
    instructions = TextField(label=_("Extra instructions"), required=False)
    learn_without_instructions = forms.BooleanField(
        label=_("While the model is away, learn without these instructions"),
        required=False,
        help_text=_("Leave this off if they forbid storing something. New messages then wait for the model."),
    )
    gather_seconds = _number(
        _("Seconds to wait for the next turn"), _("Turns that are read together cost fewer tokens.")
    )
    daily_token_cap = _number(_("Tokens a day"), _CAP_HELP)
    monthly_token_cap = _number(_("Tokens a month"), _CAP_HELP)

    def clean_extra_body(self) -> Any:
        return _as_patch(self.initial["extra_body"], self.cleaned_data["extra_body"] or {})

    def context(self) -> dict[str, Any]:
        policy, today, month = ChatPolicy.current(), tokens_used_today(), tokens_used_this_month()
        daily, cap = policy.daily_token_cap, monthly_token_cap(policy)
        smallest = SMALLEST_CALL + count_tokens(policy.instructions)
        is_capped = any(most is not None and used + smallest > most for used, most in ((today, daily), (month, cap)))
        usage = {"today": today, "daily_cap": daily, "month": month, "cap": cap, "months": usage_by_month()}
        return {"form": self, "is_capped": is_capped, **usage}


def _as_patch(old: Any, new: Any) -> Any:
    """Settings are merged, so a member that was taken out of the text must be sent as a null."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return dict.fromkeys(old) | {name: _as_patch(old.get(name), value) for name, value in new.items()}


@page(Role.OWNER, FORM)
def policy(request: ConsoleRequest, form_class: type[PolicyForm]) -> HttpResponse:
    section, current = form_class.section, show_policies()
    form = form_class(posted(request), initial=current[section] if section else current)
    if form.is_valid():
        with refusals_on(form):
            change_policies(request.actor, {section: form.cleaned_data} if section else form.cleaned_data)
            messages.success(request, _("Saved."))
            if form.cleaned_data.get("api_key") and not show_policies()[section]["api_key"]:
                messages.warning(request, _("The API key was for the former address, so it was removed."))
            if "test" in request.POST:
                _test_chat_model(request)
            return redirect(request.path)
    return render(request, form.template, form.context())


def _test_chat_model(request: ConsoleRequest) -> None:
    trial = try_chat_model()
    if trial.ok:
        answered = _("%(model)s answered in %(milliseconds)d ms.")
        messages.success(request, answered % {"model": trial.model, "milliseconds": trial.milliseconds})
    else:
        messages.error(request, _("The test failed. %(cause)s") % {"cause": explain_failure(trial.code, trial.detail)})


@page(Role.OWNER, FORM)
@freshly_signed_in
def apply_to_stored(request: ConsoleRequest) -> HttpResponse:
    form = Confirmation(posted(request))
    if form.is_valid():
        return redirect(url_for(request, "job", apply_policy(request.actor).id))
    return form_page(
        request,
        form,
        title=_("Apply the policy to what is stored"),
        intro=_("Every kind that the saved policy masks or refuses is masked in all memories and conversations."),
        button=_("Apply"),
        danger=True,
        cancel=url_for(request, "personal_data"),
    )
