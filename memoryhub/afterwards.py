"""Bookkeeping that a reply need not wait for."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import copy_context
from functools import partial
from typing import Any

from django.http import HttpRequest

_CHORES = "memoryhub.afterwards"


def afterwards(request: HttpRequest, chore: Callable[..., None], *arguments: Any) -> None:
    """Call it once the reply is sent, if the server offers that, or else now. It must be quick, and use no database."""
    if _CHORES in request.META:
        request.META[_CHORES].append(partial(copy_context().run, chore, *arguments))
    else:
        chore(*arguments)


@contextmanager
def chores_held(environ: Any) -> Iterator[None]:
    """For the server, around answering a request and sending the reply."""
    environ[_CHORES] = []
    try:
        yield
    finally:
        for chore in environ.pop(_CHORES):
            chore()
