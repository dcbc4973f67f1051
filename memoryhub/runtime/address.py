"""Where the web server listens."""

import errno
import http.client
import socket
from dataclasses import dataclass

from memoryhub.runtime.errors import StartupError

LOOPBACK_FOR = {"0.0.0.0": "127.0.0.1", "::": "::1"}


@dataclass(frozen=True)
class Address:
    host: str
    port: int

    @property
    def url(self) -> str:
        host = LOOPBACK_FOR.get(self.host, self.host)
        return f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"

    def listen(self) -> socket.socket:
        """The web processes all inherit this one socket. SO_REUSEPORT would share out connections only on Linux."""
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        try:
            listener = socket.create_server((self.host, self.port), family=family, backlog=2048)
        except (OSError, OverflowError) as error:
            raise StartupError(self._refusal(error)) from None
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener

    def is_ready(self) -> bool:
        connection = http.client.HTTPConnection(LOOPBACK_FOR.get(self.host, self.host), self.port, timeout=1)
        try:
            connection.request("GET", "/readyz")
            return connection.getresponse().status < 500
        except (OSError, http.client.HTTPException):
            return False
        finally:
            connection.close()

    def _refusal(self, error: Exception) -> str:
        code = getattr(error, "errno", None)
        if code == errno.EADDRINUSE:
            return f"Port {self.port} is already in use: stop the program that has it, or choose another with --port."
        if code == errno.EACCES or isinstance(error, OverflowError):
            return f"Port {self.port} cannot be used: choose one from 1024 to 65535 with --port."
        return f"This machine has no address {self.host}: choose another with --host, such as 127.0.0.1."
