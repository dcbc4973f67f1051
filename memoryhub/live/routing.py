"""The WebSocket routes."""

from channels.routing import URLRouter
from channels.security.websocket import WebsocketDenier
from channels.sessions import CookieMiddleware
from django.urls import re_path

from memoryhub.live.consumers import EventsConsumer

# Other paths are refused. The router's own error would put the path in the log.
application = CookieMiddleware(
    URLRouter([re_path(r"^ws/events/?$", EventsConsumer.as_asgi()), re_path("", WebsocketDenier.as_asgi())])
)
