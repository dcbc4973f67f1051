"""A chat model's server on loopback, whose answers come from a function."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any


@contextmanager
def standing_in(answer: Callable[[dict[str, Any]], Any]) -> Iterator[dict[str, str]]:
    """`answer` is given each request's body. Yields the variables that make this an installation's chat model."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            reply = answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": {"content": json.dumps(reply)}}]}).encode())

        def log_message(self, *arguments: Any) -> None:
            """Quiet."""

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield {
                "MEMORYHUB_LLM_BASE_URL": f"http://127.0.0.1:{server.server_port}/v1",
                "MEMORYHUB_LLM_MODEL": "stand-in",
            }
        finally:
            server.shutdown()
