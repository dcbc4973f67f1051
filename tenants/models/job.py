"""Background work, and when each tenant's routine work is next due."""

import uuid

from django.db import models
from django.db.models.functions import Now
from django.utils import timezone

from audit.inventory import Inventory

UNFINISHED = models.Q(status__in=["queued", "running"])


class Job(models.Model):
    """`args` and `cursor` hold ids and counts only. `error` is `{"code", "detail"}`."""

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        SUCCEEDED = "succeeded"
        FAILED = "failed"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    tenant = models.ForeignKey("tenants.Tenant", models.CASCADE, related_name="jobs", db_index=False)
    kind = models.CharField(max_length=64)
    lane = models.CharField(max_length=16)
    serial = models.CharField(max_length=100, blank=True)
    actor_kind = models.CharField(max_length=16)
    actor_id = models.CharField(max_length=64, blank=True)
    subject_id = models.UUIDField(null=True, db_index=True)
    args = models.JSONField(default=dict)
    cursor = models.JSONField(default=dict)
    status = models.CharField(max_length=16, choices=Status, default=Status.QUEUED)
    progress = models.FloatField(default=0)
    result = models.JSONField(null=True)
    error = models.JSONField(null=True)
    attempts = models.IntegerField(default=0)
    # While a worker holds the lease, `run_after` is when the lease runs out.
    lease = models.UUIDField(null=True)
    run_after = models.DateTimeField(db_default=Now())
    created_at = models.DateTimeField(db_default=Now())
    finished_at = models.DateTimeField(null=True)

    inventory = Inventory(
        "jobs",
        person="subject_id",
        text=("result",),
        plain=(
            *("id", "tenant", "kind", "lane", "serial", "actor_kind", "actor_id", "subject_id", "args", "cursor"),
            *("status", "progress", "error", "attempts", "lease", "run_after", "created_at", "finished_at"),
        ),
    )

    class Meta:
        indexes = [
            models.Index(fields=["tenant", "created_at"], name="job_by_tenant"),
            models.Index(fields=["lane", "run_after"], condition=UNFINISHED, name="job_due"),
            models.Index(fields=["tenant", "serial", "created_at"], condition=UNFINISHED, name="job_in_turn"),
            models.Index(fields=["lane"], condition=models.Q(lease__isnull=False), name="job_leased"),
        ]

    @property
    def finished(self) -> bool:
        return self.status in (self.Status.SUCCEEDED, self.Status.FAILED)


class Routine(models.Model):
    tenant = models.ForeignKey("tenants.Tenant", models.CASCADE, related_name="routines")
    kind = models.CharField(max_length=64)
    due_at = models.DateTimeField(default=timezone.now)

    inventory = Inventory("routines", plain=("id", "tenant", "kind", "due_at"))

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant", "kind"], name="one_routine_per_kind")]
