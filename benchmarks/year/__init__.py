"""A year of one busy user, with and without upkeep."""
