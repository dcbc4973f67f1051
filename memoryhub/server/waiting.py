"""Replies that wait for another server, and must hold no thread of the pool meanwhile."""

from abc import ABC, abstractmethod

from memoryhub.server.clients import Client


class Waiting(ABC):
    """Mixed into a response class. The view returns it at once, and the event loop does the rest."""

    @abstractmethod
    async def wait(self, client: Client) -> None:
        """Runs after the middleware and before anything is sent, so it may still set the status and the headers.

        It is outside the tenant's scope, and reaches the database through `client.run`.
        """
