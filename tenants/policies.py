"""A tenant's settings: its time zone, and the typed sections that each part of the product declares."""

import zoneinfo
from collections.abc import Mapping
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from audit.actor import Actor
from audit.log import audited
from tenants.encryption import encrypt, unsealed
from tenants.errors import Invalid
from tenants.models import Tenant
from tenants.scope import current_tenant

HIDDEN = "********"
SECTIONS: dict[str, type["Section"]] = {}


class Section(BaseModel):
    """Subclass it in a `policy.py`, name it with `section`, and give every field a default."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, hide_input_in_errors=True)

    section: ClassVar[str]
    secrets: ClassVar[tuple[str, ...]] = ()
    """Text fields that are stored encrypted and never shown."""
    secrets_go_to: ClassVar[str] = ""
    """The field with the address that they are sent to. When it changes, those not given again are dropped."""

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        SECTIONS[cls.section] = cls

    @classmethod
    def current(cls) -> Self:
        """The section of the tenant in scope."""
        stored = dict(current_tenant().policies.get(cls.section, {}))
        for name in cls.secrets:
            # After a change of the installation's secret key it reads as unset, so that it can be entered again.
            if (token := stored.pop(name, None)) and (secret := unsealed(token)):
                stored[name] = secret
        return cls.model_validate(stored)


def show_policies() -> dict[str, Any]:
    shown: dict[str, Any] = {"time_zone": current_tenant().time_zone}
    for name, section in sorted(SECTIONS.items()):
        values = section.current().model_dump(mode="json")
        shown[name] = values | {field: HIDDEN for field in section.secrets if values[field]}
    return shown


def change_policies(actor: Actor, changes: Mapping[str, Any]) -> None:
    """Merge `changes` into the current tenant's settings. A null puts a value back to its default."""
    tenant = current_tenant()
    with audited(actor) as log:
        tenant.refresh_from_db(from_queryset=Tenant.objects.select_for_update(no_key=True))
        policies, time_zone = dict(tenant.policies), tenant.time_zone
        for name, change in changes.items():
            if name == "time_zone":
                time_zone = _checked_zone("UTC" if change is None else change)
            elif name in SECTIONS:
                policies[name] = _changed_section(SECTIONS[name], change)
            else:
                raise Invalid(f"{name[:64]}: unknown setting. There are time_zone, {', '.join(sorted(SECTIONS))}.")
        Tenant.objects.filter(id=tenant.id).update(policies=policies, time_zone=time_zone)
        log.add("settings.changed", tenant.id, sections=sorted(changes))
    tenant.policies, tenant.time_zone = policies, time_zone


def merge_patch(target: Any, patch: Any) -> Any:
    """JSON Merge Patch (RFC 7396)."""
    if not isinstance(patch, dict):
        return patch
    merged = dict(target) if isinstance(target, dict) else {}
    for name, value in patch.items():
        if value is None:
            merged.pop(name, None)
        else:
            merged[name] = merge_patch(merged.get(name), value)
    return merged


def _checked_zone(name: Any) -> str:
    if not isinstance(name, str) or name not in zoneinfo.available_timezones():
        raise Invalid("time_zone: use an IANA name, such as Asia/Shanghai.")
    return name


def _changed_section(section: type[Section], change: Any) -> dict[str, Any]:
    if change is None:
        return {}
    if not isinstance(change, dict):
        raise Invalid(f"{section.section}: must be an object.")
    change = {name: value for name, value in change.items() if not (name in section.secrets and value == HIDDEN)}
    before = section.current().model_dump(mode="json")
    try:
        changed = section.model_validate(merge_patch(before, change))
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, (section.section, *first["loc"])))
        raise Invalid(f"{place}: {first['msg'].removeprefix('Value error, ')}.") from None
    stored = changed.model_dump(mode="json", exclude_defaults=True)
    if (address := section.secrets_go_to) and getattr(changed, address).rstrip("/") != before[address].rstrip("/"):
        stored = {name: value for name, value in stored.items() if name not in section.secrets or name in change}
    return stored | {name: encrypt(stored[name]) for name in section.secrets if stored.get(name)}
