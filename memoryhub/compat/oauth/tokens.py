"""Client ids, codes and tokens. They are signed and not stored. A token holds while its connection's key does."""

from datetime import timedelta
from typing import Any

from django.core import signing

from memories.privacy.policy import OAuthPolicy
from tenants.errors import Unauthenticated
from tenants.keys import admit_key
from tenants.models import ApiKey
from tenants.scope import tenant_scope

ACCESS_PREFIX = "mht_"
LIVES = {"client": None, "code": timedelta(minutes=5), "access": timedelta(hours=1), "refresh": timedelta(days=90)}


def _signer(kind: str) -> signing.TimestampSigner:
    return signing.TimestampSigner(salt=f"memoryhub.oauth.{kind}", sep=".")


def sign(kind: str, **claims: Any) -> str:
    return ACCESS_PREFIX * (kind == "access") + _signer(kind).sign_object(claims)


def claims_of(kind: str, token: str) -> dict[str, Any]:
    """Empty unless it is a token of this kind, and has not expired."""
    try:
        return _signer(kind).unsign_object(token.removeprefix(ACCESS_PREFIX), max_age=LIVES[kind])
    except signing.BadSignature:
        return {}


def key_behind(claims: dict[str, Any]) -> ApiKey:
    """The usable key of a token's connection, with no more scopes than the token has."""
    key = ApiKey.objects.select_related("tenant").filter(id=claims["key"]).first() if claims else None
    if key is None:
        raise Unauthenticated("The token is not valid, or has expired.")
    admit_key(key)
    with tenant_scope(key.tenant):
        if not OAuthPolicy.current().enabled:
            raise Unauthenticated("This tenant no longer lets assistants connect.")
    key.scopes = [scope for scope in key.scopes if scope in claims["scopes"]]
    return key
