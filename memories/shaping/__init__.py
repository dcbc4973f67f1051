"""A tenant's own categories and profile fields, and telling which of them a statement belongs to."""
