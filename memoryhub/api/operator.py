"""The bases of the routes that take an operator key."""

from audit.actor import Actor
from memories.store.access import Caller
from memoryhub.api.base import OPERATOR, ApiView
from tenants.errors import Forbidden
from tenants.keys import authenticate
from tenants.operator_keys import authenticate_operator, is_operator_secret


def operator_caller(secret: str, *scopes: str) -> Caller:
    return Caller(Actor("operator", str(authenticate_operator(secret).id)), frozenset({OPERATOR, *scopes}))


class OperatorView(ApiView):
    """Its methods run in the public schema, and have no `key`."""

    def admit(self, secret: str) -> None:
        if not is_operator_secret(secret):
            authenticate(secret)
            detail = "This needs an operator key, which `memoryhub key create --operator` makes."
            raise Forbidden(detail, "operator_key_required")
        self.caller = operator_caller(secret)
