"""Who made a change."""

from dataclasses import dataclass
from typing import Literal

ActorKind = Literal["key", "operator", "staff", "person", "command", "system"]


@dataclass(frozen=True)
class Actor:
    """`id` is the row id of the key, the staff account or the subject; never a name."""

    kind: ActorKind
    id: str = ""


COMMAND = Actor("command")
WORKER = Actor("system")
