"""The client's paths, under `/mem0/`."""

from typing import Any

from django.urls import path, re_path
from rest_framework.request import Request
from rest_framework.response import Response

from memoryhub.api.base import ANY_KEY, operation
from memoryhub.compat.mem0 import adding, changing, entities, listing
from memoryhub.compat.mem0.base import Mem0View
from tenants.errors import Invalid, NotFound


class Ping(Mem0View):
    @operation(ANY_KEY)
    def get(self, request: Request) -> Response:
        slug = self.key.tenant.slug
        return Response({"status": "ok", "org_id": slug, "project_id": slug, "user_email": None})


class Unsupported(Mem0View):
    def http_method_not_allowed(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        raise Invalid(
            "This mem0 call is not supported by memoryhub. Its own API is described at /docs.", "not_supported"
        )


class NoMemory(Mem0View):
    def http_method_not_allowed(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        raise NotFound("There is no such memory.")


urlpatterns = [
    path("v1/ping", Ping.as_view()),
    path("v3/memories/add", adding.Add.as_view()),
    path("v1/event/<uuid:event_id>", adding.Event.as_view()),
    path("v1/events", adding.Events.as_view()),
    path("v3/memories", listing.GetAll.as_view()),
    path("v3/memories/search", listing.Search.as_view()),
    path("v1/memories", changing.DeleteAll.as_view()),
    path("v1/memories/<uuid:memory_id>", changing.OneMemory.as_view()),
    path("v1/memories/<uuid:memory_id>/history", changing.History.as_view()),
    path("v1/batch", changing.Batch.as_view()),
    path("v1/feedback", changing.Feedback.as_view()),
    path("v1/entities", entities.Entities.as_view()),
    path("v2/entities/<str:kind>/<caller_id:name>", entities.OneEntity.as_view()),
    re_path(r"^v1/memories/(?!search$)[^/]+(?:/history)?$", NoMemory.as_view()),
    re_path("", Unsupported.as_view()),
]
