"""The base of the routes that mem0's client calls."""

from typing import Any

from memoryhub.api.base import ApiView


class Mem0View(ApiView):
    def handle_exception(self, exc: Exception) -> Any:
        """The client reads `detail` only from a reply labelled as plain JSON, and shows any other whole."""
        response = super().handle_exception(exc)
        response["Content-Type"] = "application/json"
        return response
