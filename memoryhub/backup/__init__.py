"""Backing up the whole installation's database, and restoring it without bringing back what was erased."""
