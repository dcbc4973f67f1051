"""The API, the pages, the commands and the settings. No business rule lives here."""
