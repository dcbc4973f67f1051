"""The sign-in policy. It is judged by what django-allauth recorded in the session."""

import time
from enum import Enum, auto
from typing import Any, ClassVar

from allauth.account.authentication import get_authentication_records
from allauth.mfa.utils import is_mfa_enabled
from django.conf import settings
from django.http import HttpRequest
from pydantic import Field

from tenants.policies import Section

FRESH_SECONDS = 15 * 60


class SignInPolicy(Section):
    section: ClassVar[str] = "sign_in"

    require_two_step: bool = Field(False, description="Staff must give a code from an authenticator app.")
    require_single_sign_on: bool = Field(
        False, description="Has no effect unless the installation has an OIDC provider."
    )


class Step(Enum):
    SINGLE_SIGN_ON = auto()
    ENROL = auto()
    CODE = auto()
    PASSWORD = auto()


def missing_step(request: HttpRequest, user: Any) -> Step | None:
    """What the session must still do to enter the tenant in scope."""
    policy = SignInPolicy.current()
    methods = {record["method"] for record in get_authentication_records(request, user)}
    if policy.require_single_sign_on and settings.MEMORYHUB_OIDC_ISSUER and "socialaccount" not in methods:
        return Step.SINGLE_SIGN_ON
    if policy.require_two_step and not is_mfa_enabled(user):
        return Step.ENROL
    return Step.CODE if policy.require_two_step and "mfa" not in methods else None


def refreshing_step(request: HttpRequest, user: Any) -> Step | None:
    """What the session must do again before an erasure or a new key, unless it did so a moment ago."""
    records = get_authentication_records(request, user)
    if records and time.time() - records[-1]["at"] < FRESH_SECONDS:
        return None
    if settings.MEMORYHUB_OIDC_ISSUER and any(record["method"] == "socialaccount" for record in records):
        return Step.SINGLE_SIGN_ON
    return Step.PASSWORD
