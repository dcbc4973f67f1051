"""The doors and the wiring. No business rule lives here."""
