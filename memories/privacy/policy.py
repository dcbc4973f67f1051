"""How long a tenant keeps things, how much one call may erase, and whether its users may connect assistants."""

from typing import Annotated

from pydantic import Field

from tenants.policies import Section

Days = Annotated[int, Field(ge=0, le=36_500, strict=True)]


class Retention(Section):
    """In days. For messages, None keeps them until they are erased."""

    section = "retention"

    messages_days: Days | None = None
    trash_days: Days = 30
    recall_log_days: Days = 90
    exports_days: Annotated[Days, Field(ge=1)] = 7


class ErasurePolicy(Section):
    """`allow_reset` lets mem0's client erase everyone with `reset()`, or with `delete_users()` and no id."""

    section = "erasure"

    allow_reset: bool = False


class OAuthPolicy(Section):
    """Off at first, since a connected assistant also recalls what the tenant shares with its person."""

    section = "oauth"

    enabled: bool = False
