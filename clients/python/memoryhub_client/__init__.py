"""A client for memoryhub's REST API."""

from memoryhub_client.client import AsyncMemoryhub, Memoryhub
from memoryhub_client.errors import ApiError, JobFailed, MemoryhubError, Unreachable

__all__ = ["ApiError", "AsyncMemoryhub", "JobFailed", "Memoryhub", "MemoryhubError", "Unreachable"]
