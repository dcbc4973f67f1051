"""The server's entry: HTTP goes to Django's WSGI app on a pool of threads, and WebSockets go to channels."""

import os

from channels.routing import ProtocolTypeRouter
from django.conf import settings
from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memoryhub.settings")

_django = get_wsgi_application()

# Their models can be imported only now that Django is set up.
from memoryhub.bridge import Bridge  # noqa: E402
from memoryhub.live import routing  # noqa: E402

# Django's own ASGI handler starts a thread for each request, and is much slower under load.
_http = Bridge(_django, settings.WEB_THREADS, take_turns=not settings.MEMORYHUB_EMBEDDING_BASE_URL)
application = ProtocolTypeRouter({"http": _http, "websocket": routing.application})
