"""The tenant's rules for personal data, applied to text before it is stored or shown to a model."""

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from memories.store.secrets import Secret, find_repeats, secret_of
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
    masker = _Masker(policy.kinds("mask", "reject"))
    screened = masker.value(value) if masker.kinds else value
    rejected = [kind for kind in policy.kinds("reject") if kind in masker.found]
    if reject and rejected:
        raise PersonalDataRejected(
            f"{field}: holds personal data that this tenant rejects ({', '.join(rejected)}). Nothing was stored."
        )
    return Screened(mask_repeats(screened, masker.secrets), tuple(sorted(masker.found)), frozenset(masker.secrets))


def mask_repeats(value: T, secrets: Collection[Secret]) -> T:
    """Mask values that were masked elsewhere, in text or anywhere in a JSON value."""
    return _RepeatMasker(secrets).value(value) if secrets else value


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
    try:
        json.loads(text if text.lstrip().startswith(("{", "[")) else "")
    except (ValueError, RecursionError):
        return masked
    return _STRING_OR_PLACEHOLDER.sub(lambda found: found[1] or f'"{found[0]}"', masked)


class _Masker:
    def __init__(self, kinds: tuple[str, ...]) -> None:
        self.kinds = kinds
        self.found: set[str] = set()
        self.secrets: set[Secret] = set()

    def value(self, value: Any, label: str = "") -> Any:
        if isinstance(value, str):
            return self.text(value, label)
        if isinstance(value, dict):
            return self.mapping(value)
        if isinstance(value, list | tuple):
            return type(value)(self.value(item, label) for item in value)
        if isinstance(value, int) and not isinstance(value, bool):
            masked = self.text(str(value), label)
            return value if masked == str(value) else masked
        return value

    def mapping(self, mapping: dict[Any, Any]) -> dict[Any, Any]:
        masked: dict[Any, Any] = {}
        for name, item in mapping.items():
            shown = self.text(name) if isinstance(name, str) else name
            # Two keys that are masked alike must both keep their values.
            while shown != name and (shown in masked or shown in mapping):
                shown = f"{shown}{len(masked)}"
            masked[shown] = self.value(item, str(name))
        return masked

    def text(self, text: str, label: str = "") -> str:
        findings = findings_in(text, self.kinds, label) if text else []
        self.found.update(finding.kind for finding in findings)
        self.secrets.update(secret for one in findings for secret in secret_of(text[one.start : one.end], one.kind))
        return _mask(text, findings)


class _RepeatMasker(_Masker):
    def __init__(self, secrets: Collection[Secret]) -> None:
        super().__init__(())
        self.secrets.update(secrets)

    def text(self, text: str, label: str = "") -> str:
        """A password may be any word, so the words that give a message its shape are left."""
        return text if text in STRUCTURE or _is_inline_file(text) else _mask(text, find_repeats(text, self.secrets))
