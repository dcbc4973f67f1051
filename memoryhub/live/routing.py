"""The WebSocket routes."""

from channels.routing import URLRouter
from channels.sessions import CookieMiddleware
from django.urls import re_path

from memoryhub.live.consumers import EventsConsumer, NoRouteConsumer

application = CookieMiddleware(
    URLRouter([re_path(r"^ws/events/?$", EventsConsumer.as_asgi()), re_path("", NoRouteConsumer.as_asgi())])
)
