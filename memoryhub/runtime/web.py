"""The web process: uvicorn serving the ASGI application. The supervisor starts it."""

import gc
import resource
import socket
import sys
from contextlib import suppress

import uvicorn

from memoryhub.runtime.processes import end_with_supervisor

# Longer than the minute for which proxies and clients keep an idle connection, so that they are the ones to close it.
KEEP_ALIVE_SECONDS = 75
MAX_SOCKET_MESSAGE = 64 * 1024
OPEN_FILES = 10_240  # the most that every macOS grants


def main(descriptor: str) -> None:
    end_with_supervisor()
    from memoryhub.asgi import application

    _allow_more_files()
    _warm_up()
    config = uvicorn.Config(
        application,
        # uvicorn's own lines hold URLs, and so callers' ids and tokens.
        access_log=False,
        log_config=None,
        log_level="warning",
        server_header=False,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=4,
        ws_max_size=MAX_SOCKET_MESSAGE,
    )
    uvicorn.Server(config).run([socket.socket(fileno=int(descriptor))])


def _allow_more_files() -> None:
    """Each connection takes a file descriptor. The usual soft limit, 256 or 1,024, is less than one client may hold."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def _warm_up() -> None:
    """Do now what the first request would otherwise wait for."""
    from django.urls import get_resolver

    from memories.providers.embedder import start_loading

    start_loading()
    get_resolver().reverse_dict  # noqa: B018 - imports every view
    gc.freeze()  # a full collection would otherwise walk every module, in the middle of some request


if __name__ == "__main__":
    main(*sys.argv[1:])
