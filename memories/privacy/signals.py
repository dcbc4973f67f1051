"""How the layers above take part in an erasure."""

from django.dispatch import Signal

person_erasing = Signal()
"""Sent inside an erasure's first transaction, with `user_id` and `subject`, which is None for an unknown user."""
