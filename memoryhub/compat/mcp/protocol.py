"""The revisions of MCP that are served, and what each requires of a request.

Since 2026-07-28 each request names its own revision, and repeats its routing in headers. The earlier ones agree on a
revision in `initialize`.
"""

import base64
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

CURRENT = "2026-07-28"
WITH_HANDSHAKE = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
VERSIONS = (CURRENT, *WITH_HANDSHAKE)
PARSE_ERROR, INVALID_REQUEST, METHOD_NOT_FOUND, INVALID_PARAMS = -32700, -32600, -32601, -32602
HEADER_MISMATCH, UNSUPPORTED_VERSION = -32020, -32022
META = "io.modelcontextprotocol/"
VERSION_HEADER = "MCP-Protocol-Version"


class RpcError(Exception):
    def __init__(self, code: int, message: str, status: int = 200, data: Any = None) -> None:
        super().__init__(message)
        self.status = status
        self.shown = {"code": code, "message": message} | ({"data": data} if data else {})


def check_version(headers: Mapping[str, str]) -> None:
    """The two oldest revisions have no such header."""
    if (asked := headers.get(VERSION_HEADER, CURRENT)) not in VERSIONS:
        data = {"supported": VERSIONS, "requested": asked[:64]}
        raise RpcError(UNSUPPORTED_VERSION, "Unsupported protocol version.", 400, data)


def is_current(headers: Mapping[str, str], method: Any, params: dict[str, Any]) -> bool:
    """Whether the request is in the current revision. If it says so, it must meet that revision's rules."""
    version = headers.get(VERSION_HEADER)
    meta = params["_meta"] if isinstance(params.get("_meta"), dict) else {}
    if meta.get(f"{META}protocolVersion", version) != version:
        raise _mismatch(VERSION_HEADER, "the version in params._meta")
    if version != CURRENT:
        return False
    if f"{META}protocolVersion" not in meta or not isinstance(meta.get(f"{META}clientCapabilities"), dict):
        raise RpcError(INVALID_PARAMS, f"params._meta needs {META}protocolVersion and {META}clientCapabilities.", 400)
    if headers.get("Mcp-Method") != method:
        raise _mismatch("Mcp-Method", "the method")
    if method == "tools/call" and _decoded(headers.get("Mcp-Name")) != params.get("name"):
        raise _mismatch("Mcp-Name", "params.name")
    return True


def _mismatch(header: str, source: str) -> RpcError:
    return RpcError(HEADER_MISMATCH, f"The {header} header must be sent, and must equal {source}.", 400)


def _decoded(value: str | None) -> str | None:
    if not (value and value.startswith("=?base64?") and value.endswith("?=")):
        return value
    with suppress(ValueError):
        return base64.b64decode(value.removeprefix("=?base64?").removesuffix("?="), validate=True).decode()
    return None
