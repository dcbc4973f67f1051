"""Whom rows belong to."""

import uuid

from django.db import models
from django.utils import timezone

from audit.inventory import Inventory

MAX_ID_LENGTH = 256


class Subject(models.Model):
    """A user, an agent, a team or the whole tenant. The caller's own id for it is stored here and nowhere else.

    Erasure starts by clearing `external_id` and setting `erased_at`: nothing of the subject's can be read after that.
    """

    class Kind(models.TextChoices):
        USER = "user"
        AGENT = "agent"
        TEAM = "team"
        TENANT = "tenant"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    kind = models.CharField(max_length=8, choices=Kind)
    external_id = models.CharField(max_length=MAX_ID_LENGTH, null=True)
    paused = models.BooleanField(default=False)
    hold = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    erased_at = models.DateTimeField(null=True)

    inventory = Inventory(
        "subjects",
        person="id",
        personal=("external_id",),
        plain=("id", "kind", "paused", "hold", "created_at", "erased_at"),
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["kind", "external_id"], name="one_subject_per_id")]
        indexes = [models.Index(fields=["kind", "created_at", "id"], name="subject_by_age")]

    @property
    def user_id(self) -> str | None:
        return self.external_id if self.kind == self.Kind.USER else None


# The audience of global memories has the same id in every tenant, so that a recall need not look it up.
EVERYONE = uuid.UUID(int=0)


class TeamMember(models.Model):
    team = models.ForeignKey(Subject, models.CASCADE, related_name="members", db_index=False)
    user = models.ForeignKey(Subject, models.CASCADE, related_name="teams")
    created_at = models.DateTimeField(default=timezone.now)

    inventory = Inventory("team_memberships", person="user_id", personal=("team",), plain=("id", "user", "created_at"))

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "user"], name="one_membership_per_team")]
