"""Moved to `memoryhub.paging`."""

from memoryhub.paging import bounded_count, paginate

__all__ = ["bounded_count", "paginate"]
