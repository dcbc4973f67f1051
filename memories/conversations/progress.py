"""How far an ingest job has come, which is its cursor."""

from dataclasses import dataclass, field
from typing import Any

# After this many messages in a row have failed, the fault is unlikely to be theirs.
MAX_FAILED_MESSAGES = 3


@dataclass
class Progress:
    waiting: list[str]
    # Messages in a batch, while a failure has made it smaller than usual.
    size: int | None = None
    # Each with its `message_id`, `code` and `detail`. Nothing has been learned from these.
    failures: list[dict[str, str]] = field(default_factory=list)
    in_a_row: int = 0
    # The `code` and `detail` of the failure for which the job has given its chat model up.
    model_away: dict[str, str] | None = None
    # For each `code`, its `detail` and the `message_ids` that the model did not read.
    without_model: list[dict[str, Any]] = field(default_factory=list)
    # The last job that this one has paused for, to see whether another would follow.
    paused_for: str | None = None

    def note_without_model(self, cause: dict[str, str], message_ids: list[str]) -> None:
        for entry in self.without_model:
            if entry["code"] == cause["code"]:
                entry["message_ids"] += message_ids
                return
        self.without_model.append({**cause, "message_ids": list(message_ids)})

    def unread(self) -> list[str]:
        return [message_id for entry in self.without_model for message_id in entry["message_ids"]]
