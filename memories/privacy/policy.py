"""How long a tenant keeps things."""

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
