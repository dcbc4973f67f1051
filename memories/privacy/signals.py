"""How the layers above take part in an erasure."""

from django.dispatch import Signal

person_erasing = Signal()
"""Sent inside an erasure's first transaction, with `user_id` and `subject`, which is None for an unknown user."""

session_erasing = Signal()
"""Sent with `session` inside its erasure's transaction, with its owner locked."""

redacting = Signal()
"""Sent inside a transaction with `text` and `owner`, a `Name` or None for everyone, before any copy is sought."""
