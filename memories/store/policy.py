"""The tenant's rules for personal data, applied to text before it is stored or shown to a model."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from memories.store.secrets import Secret, find_repeats, secret_of
from memories.text.json_values import map_text, parse_json
from memories.text.message_shapes import STRUCTURE
from memories.text.personal_data import KINDS, Finding, find_personal_data, mask
from tenants.errors import Refusal
from tenants.policies import Section

T = TypeVar("T")
Action = Literal["allow", "mask", "reject"]
_STRING_OR_PLACEHOLDER = re.compile(r'("[^"\\]*(?:\\.[^"\\]*)*"?)|\[[A-Z_]+\]')


class PersonalDataPolicy(Section):
    section = "personal_data"

    email: Action = "allow"
    phone: Action = "allow"
    ip: Action = "allow"
    iban: Action = "allow"
    card: Action = "mask"
    cn_id: Action = "mask"
    ssn: Action = "mask"
    secret: Action = "mask"

    def kinds(self, *actions: Action) -> tuple[str, ...]:
        return tuple(kind for kind in KINDS if getattr(self, kind) in actions)


class PersonalDataRejected(Refusal):
    status = 422
    code = "personal_data_rejected"


@dataclass(frozen=True)
class Screened(Generic[T]):
    value: T
    masked: tuple[str, ...]
    secrets: frozenset[Secret] = frozenset()


def screen(value: T, field: str = "content", *, reject: bool = True) -> Screened[T]:
    """Mask what the current tenant's policy masks, in text or anywhere in a JSON value.

    A rejected kind raises a refusal that names `field`. With `reject=False` it is masked instead: that is for
    queries and models' replies, where there is no write to refuse or no caller to tell.
    """
    policy = PersonalDataPolicy.current()
    kinds, found, secrets = policy.kinds("mask", "reject"), set[str](), set[Secret]()

    def masked(text: str, label: str) -> str:
        findings = findings_in(text, kinds, label) if text else []
        found.update(one.kind for one in findings)
        secrets.update(secret for one in findings for secret in secret_of(text[one.start : one.end], one.kind))
        return _mask(text, findings)

    screened = map_text(value, masked) if kinds else value
    rejected = [kind for kind in policy.kinds("reject") if kind in found]
    if reject and rejected:
        raise PersonalDataRejected(
            f"{field}: holds personal data that this tenant rejects ({', '.join(rejected)}). Nothing was stored."
        )
    return Screened(mask_repeats(screened, secrets), tuple(sorted(found)), frozenset(secrets))


def mask_repeats(value: T, secrets: Collection[Secret]) -> T:
    """Mask values that were masked elsewhere, in text or anywhere in a JSON value."""

    def masked(text: str, label: str) -> str:
        # A password may be any word, so the words that give a message its shape are left.
        return text if text in STRUCTURE or _is_inline_file(text) else _mask(text, find_repeats(text, secrets))

    return map_text(value, masked) if secrets else value


def findings_in(text: str, kinds: tuple[str, ...], label: str = "") -> list[Finding]:
    return [] if _is_inline_file(text) else find_personal_data(text, kinds, label=label)


def _is_inline_file(text: str) -> bool:
    """It is not text: a chance match inside its base64 would corrupt it."""
    return text.startswith("data:") and ";base64," in text[:200] and " " not in text


def _mask(text: str, findings: Sequence[Finding]) -> str:
    """JSON stays JSON, as a tool call's arguments must: a number that was masked becomes a string."""
    if not findings:
        return text
    masked = mask(text, findings)
    if not isinstance(parse_json(text), dict | list):
        return masked
    return _STRING_OR_PLACEHOLDER.sub(lambda found: found[1] or f'"{found[0]}"', masked)
