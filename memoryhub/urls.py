"""Every door."""

from django.urls import include, path

from memoryhub import health

urlpatterns = [
    path("healthz", health.healthz),
    path("readyz", health.readyz),
    path("", include("memoryhub.api.urls")),
    path("", include("memoryhub.compat.urls")),
    path("portal/", include("memoryhub.portal.urls")),
    path("accounts/", include("allauth.urls")),
]

handler404 = "memoryhub.error_pages.not_found"
