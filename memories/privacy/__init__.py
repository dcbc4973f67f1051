"""Forgetting, provably: erasure, redaction, restrictions, a person's export, retention and the ledger."""

from memories.privacy.exports import open_export, start_export, store_export
from memories.privacy.items import erase_memories, erase_memory, erase_message, erase_session
from memories.privacy.person import erase_person
from memories.privacy.portal import create_portal_link
from memories.privacy.redaction import apply_policy, preview_redaction, redact, redact_everywhere
from memories.privacy.restrictions import restrict
from memories.privacy.retention import apply_retention
