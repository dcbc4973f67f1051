"""The root URL configuration."""

from django.urls import include, path

from memoryhub import health, metrics

urlpatterns = [
    path("healthz", health.healthz),
    path("readyz", health.readyz),
    path("metrics", metrics.metrics),
    path("", include("memoryhub.api.urls")),
    path("", include("memoryhub.compat.urls")),
    path("portal/", include("memoryhub.portal.urls")),
    path("", include("memoryhub.console.urls")),
    path("accounts/", include("allauth.urls")),
]

handler400 = "memoryhub.error_pages.bad_request"
handler404 = "memoryhub.error_pages.not_found"
