"""When a tenant's sessions are compacted and ended, and how long their working state lasts."""

from typing import ClassVar

from pydantic import Field

from tenants.policies import Section

LONGEST_STATE_TTL = 10 * 365 * 86400


class ConversationPolicy(Section):
    section: ClassVar[str] = "conversations"

    compact_after_tokens: int = Field(3000, ge=100, le=10**6, description="Tokens that are not yet in the summary.")
    compact_after_turns: int = Field(12, ge=1, le=1000, description="User messages that are not yet in the summary.")
    keep_messages: int = Field(8, ge=0, le=50, description="The latest messages, which a context shows as they are.")
    end_after_idle_minutes: int = Field(60, ge=0, le=10**6, description="0 leaves idle sessions open.")
    state_ttl_seconds: int = Field(
        30 * 86400, ge=0, le=LONGEST_STATE_TTL, description="From the last write. 0 keeps it with its session."
    )
