"""The mem0 host, the chat proxy, the MCP endpoint with its OAuth, and the short names of four `/v1` routes."""

from django.urls import include, path

from memoryhub.api.routes.context import BuildContext
from memoryhub.api.routes.memories import Memories
from memoryhub.api.routes.privacy import Erasures
from memoryhub.api.routes.retrieve import RetrieveView
from memoryhub.compat.mcp.endpoint import McpEndpoint
from memoryhub.compat.openai.endpoint import ChatCompletions, Models

SHORT_ROUTES = {
    "memory/write": Memories,
    "memory/recall": RetrieveView,
    "memory/clear": Erasures,
    "session/context": BuildContext,
}

urlpatterns = [
    *(path(f"api/{name}", view.as_view(http_method_names=["post"])) for name, view in SHORT_ROUTES.items()),
    path("mcp", McpEndpoint.as_view()),
    path("openai/v1/chat/completions", ChatCompletions.as_view()),
    path("openai/v1/models", Models.as_view()),
    path("", include("memoryhub.compat.oauth.urls")),
    path("mem0/", include("memoryhub.compat.mem0.urls")),
]
