"""The `/v1` routes, gathered from the modules in `routes`, and their documentation."""

from functools import cache

from csp.constants import UNSAFE_INLINE
from csp.decorators import csp_update
from django.http import HttpRequest, HttpResponse
from django.urls import include, path
from django.utils import translation
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.renderers import OpenApiJsonRenderer
from drf_spectacular.views import SpectacularSwaggerSplitView

from memoryhub.api.routes import (
    audit,
    context,
    decisions,
    documents,
    entities,
    environment,
    forgetting,
    imports,
    jobs,
    keys,
    memories,
    privacy,
    profile,
    retrieve,
    sessions,
    settings,
    skill_files,
    skills,
    teams,
    tenants,
    upkeep,
    users,
    webhooks,
)

# Routes are tried in order, and the first two are called on every turn.
MODULES = (
    *(retrieve, context, audit, decisions, entities, environment, forgetting, imports, jobs, memories, privacy),
    *(documents, profile, sessions, settings, skill_files, skills, teams, upkeep, users, webhooks),
    *(keys, tenants),
)
v1 = path("v1/", include([pattern for module in MODULES for pattern in module.urlpatterns]))


@cache
def _document() -> bytes:
    """It takes about a second to make, and needs no key, so it is made once."""
    with translation.override("en"):
        return OpenApiJsonRenderer().render(SchemaGenerator(patterns=[v1]).get_schema(public=True), renderer_context={})


@require_safe
def openapi(request: HttpRequest) -> HttpResponse:
    return HttpResponse(_document(), content_type="application/json")


_docs = SpectacularSwaggerSplitView.as_view(url_name="openapi", url_self="/docs")

urlpatterns = [
    v1,
    path("openapi.json", openapi, name="openapi"),
    # Swagger UI sets styles inline.
    path("docs", csp_update({"style-src": ["'self'", UNSAFE_INLINE]})(_docs)),
]
