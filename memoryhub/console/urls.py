"""The console's addresses. The tenant is in the path, so that two can be open in different tabs."""

from django.urls import URLPattern, URLResolver, include, path
from django.views.generic import RedirectView
from django.views.i18n import set_language

from memoryhub.console import accounts, entrance, operator, pages

console: list[URLPattern | URLResolver] = [
    path("console/", entrance.home, name="home"),
    path("accounts/invitation/<str:token>/", entrance.invitation, name="invitation"),
    # No tenant's slug starts with a hyphen.
    path("console/-/tenants/", include(operator.urlpatterns)),
    path("console/<slug:slug>/", include(pages.urlpatterns)),
]

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="console:home")),
    path("accounts/language/", set_language, name="set_language"),
    path("accounts/", include(accounts.urlpatterns)),
    path("", include((console, "console"))),
]
