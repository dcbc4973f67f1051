"""A session's rolling summary."""

from memories.conversations.summary.storage import discard_summaries, read_summary
