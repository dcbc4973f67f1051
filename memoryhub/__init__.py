"""The API, the pages, the commands and the settings. No business rule lives here."""

import gc

# A start, a migration or a request makes far more than the usual 700 objects, and leaves the collector almost none.
gc.set_threshold(10_000)
