"""Messages, working state, compaction, extraction, reconciliation and context."""
