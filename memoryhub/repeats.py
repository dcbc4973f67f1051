"""A form that is sent twice, as by a double click, acts once. Both requests lead to the same page."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.core.cache import cache
from django.db import connection
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect

from memoryhub.sealed import KEPT_SECONDS, seal, unseal


class Detour(HttpResponseRedirect):
    """A redirect after which the form has still to be carried out."""


def once(request: HttpRequest, sender: str, view: Callable[[], HttpResponseBase]) -> HttpResponseBase:
    """Run the view, unless the request repeats the last form that the holder of the credential `sender` sent.

    Django masks the CSRF token anew on each page, so the same values sent from a page drawn later are no repeat.
    """
    if "csrfmiddlewaretoken" not in request.POST:
        return view()
    slot, form = f"last-form:{sender}", _digest(request, sender)
    with _alone(form):
        if earlier := unseal(cache.get(slot, ""), form):
            return _repeat(*earlier)
        response = view()
        if isinstance(response, HttpResponseRedirect) and not isinstance(response, Detour):
            cookies = [cookie.OutputString() for cookie in response.cookies.values()]
            cache.set(slot, seal([response.url, cookies], form), KEPT_SECONDS)
        return response


def _digest(request: HttpRequest, sender: str) -> str:
    files = [(name, file.name, file.size) for name in request.FILES for file in request.FILES.getlist(name)]
    sent: list[Any] = [sender, request.get_full_path(), sorted(request.POST.lists()), files]
    return hashlib.sha256(ascii(sent).encode()).hexdigest()


def _repeat(location: str, cookies: list[str]) -> HttpResponseRedirect:
    """The browser dropped the first reply, perhaps before it had read the cookies."""
    response = HttpResponseRedirect(location)
    for cookie in cookies:
        response.cookies.load(cookie)
    return response


@contextmanager
def _alone(form: str) -> Iterator[None]:
    """The second click usually arrives while the first is still being carried out, and waits here."""
    lock = [int(form[:15], 16)]
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", lock)
    try:
        yield
    finally:
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_unlock(%s)", lock)
