"""What one check found."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    """A `warn` means that it serves, but worse than it could; a `fail`, that something is broken."""

    check: str
    status: Literal["ok", "warn", "fail"]
    detail: str
    remedy: str = ""
