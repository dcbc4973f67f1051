"""The server's entry: HTTP goes to Django, and WebSockets go to channels."""

import os

import django
from channels.routing import ProtocolTypeRouter

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memoryhub.settings")
django.setup(set_prefix=False)

# Their models can be imported only now that Django is set up.
from memoryhub.live import routing  # noqa: E402
from memoryhub.server.handler import PooledHandler  # noqa: E402
from memoryhub.server.limits import ClientLimits  # noqa: E402

application = ClientLimits(ProtocolTypeRouter({"http": PooledHandler(), "websocket": routing.application}))
