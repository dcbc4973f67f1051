"""The `/v1` routes, gathered from the modules in `routes`, and their documentation."""

import pkgutil
from functools import cache
from importlib import import_module

from csp.constants import UNSAFE_INLINE
from csp.decorators import csp_update
from django.http import HttpRequest, HttpResponse
from django.urls import include, path
from django.utils import translation
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.renderers import OpenApiJsonRenderer
from drf_spectacular.views import SpectacularSwaggerSplitView

from memoryhub.api import routes

# Routes are tried in order, and these are called on every turn.
_FIRST = ("retrieve", "context")
_names = sorted((module.name for module in pkgutil.iter_modules(routes.__path__)), key=lambda name: name not in _FIRST)
_modules = [import_module(f"{routes.__name__}.{name}") for name in _names]
v1 = path("v1/", include([pattern for module in _modules for pattern in module.urlpatterns]))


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
