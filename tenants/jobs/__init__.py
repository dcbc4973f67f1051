"""Background jobs: declared with `handler`, started by name with `enqueue`, and run in short slices."""

from tenants.jobs.handlers import Continue, JobFailed, handler
from tenants.jobs.queue import enqueue, retry_job
