"""Every module that registers a job's handler or a section of the tenant's settings as it is imported."""

# ruff: noqa: F401
import memories.conversations.extraction.jobs
import memories.conversations.jobs
import memories.conversations.policy
import memories.jobs
import memories.knowledge.jobs
import memories.privacy.jobs
import memories.privacy.policy
import memories.providers.chat.policy
import memories.recall.jobs
import memories.shaping.policy
import memories.store.policy
import memories.transfer.jobs
import memories.upkeep.jobs
import memories.upkeep.policy
import memories.visibility.jobs
import tenants.limits.policy
import tenants.sign_in.policy
import tenants.webhooks.jobs
