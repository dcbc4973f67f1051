"""What the client raises."""

from typing import Any


class MemoryhubError(Exception):
    """The base of the client's errors."""


class ApiError(MemoryhubError):
    """The server refused the call. `code` is stable; `detail` names the field and the cause."""

    def __init__(self, status: int, code: str, detail: str) -> None:
        super().__init__(f"{status} {code}: {detail}")
        self.status, self.code, self.detail = status, code, detail


class Unreachable(MemoryhubError):
    """No answer came, even after retrying."""


class JobFailed(MemoryhubError):
    def __init__(self, job: dict[str, Any]) -> None:
        super().__init__(f"Job {job['job_id']} failed: {job['error']['detail']}")
        self.job = job
