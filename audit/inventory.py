"""How a model declares which of its fields are personal. Export, redaction and erasure follow the declarations."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Inventory:
    """Set as a model's `inventory` attribute. Every concrete field is named in exactly one of the four classes."""

    kind: str
    """What the rows are called in exports and receipts."""
    person: str | None = None
    """The lookup from a row to the id of the subject it belongs to, such as `memory__owner_id`."""
    text: tuple[str, ...] = ()
    """What people wrote, as text or JSON: exported, redacted and erased."""
    personal: tuple[str, ...] = ()
    """Other facts about the person: exported and erased."""
    derived: tuple[str, ...] = ()
    """Computed from personal data, or secret: erased, and never exported."""
    plain: tuple[str, ...] = ()
    """Random ids, enums, counts and times."""
