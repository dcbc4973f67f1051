"""The consent page lies under `/portal/`, where a person's cookie is sent."""

from django.urls import path

from memoryhub.compat.oauth import consent, endpoints

app_name = "oauth"
urlpatterns = [
    path(".well-known/oauth-protected-resource/mcp", endpoints.resource_metadata, name="resource"),
    path(".well-known/oauth-protected-resource", endpoints.resource_metadata),
    path(".well-known/oauth-authorization-server", endpoints.server_metadata),
    path("portal/connect/", consent.authorize, name="authorization"),
    path("oauth/register", endpoints.register, name="registration"),
    path("oauth/token", endpoints.token, name="token"),
    path("oauth/revoke", endpoints.revoke, name="revocation"),
]
