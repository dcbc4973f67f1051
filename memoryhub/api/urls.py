"""The `/v1` routes, gathered from the modules in `routes`, and their documentation."""

import pkgutil
from importlib import import_module

from csp.constants import UNSAFE_INLINE
from csp.decorators import csp_update
from django.urls import include, path
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerSplitView

from memoryhub.api import routes

_modules = [import_module(f"{routes.__name__}.{module.name}") for module in pkgutil.iter_modules(routes.__path__)]
v1 = path("v1/", include([pattern for module in _modules for pattern in module.urlpatterns]))

_docs = SpectacularSwaggerSplitView.as_view(url_name="openapi", url_self="/docs")

urlpatterns = [
    v1,
    path("openapi.json", SpectacularJSONAPIView.as_view(patterns=[v1]), name="openapi"),
    # Swagger UI sets styles inline.
    path("docs", csp_update({"style-src": ["'self'", UNSAFE_INLINE]})(_docs)),
]
