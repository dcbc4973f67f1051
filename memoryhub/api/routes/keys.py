"""A tenant's API keys, for its own key with the admin scope, or for an operator key that names the tenant."""

from collections.abc import Iterable
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.utils import timezone
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memories.models import Subject
from memories.store.keys import issue_key
from memories.store.usage import holds_data
from memoryhub.api.base import OPERATOR, ApiView, operation
from memoryhub.api.fields import CallerId, Choice, Items, Number, Strict, Text, Time
from memoryhub.api.operator import operator_caller
from memoryhub.api.paging import PageQuery, page_of, paged
from tenants.errors import Forbidden, Invalid, NotFound
from tenants.keys import LONGEST_OVERLAP, revoke_key, rotate_key
from tenants.lookup import first_or_404
from tenants.models import ApiKey, Scope
from tenants.operator_keys import is_operator_secret
from tenants.provision import get_tenant
from tenants.scope import current_tenant, tenant_scope


class OfTenant(Strict):
    tenant = Text(required=False, max_length=63, help_text="The tenant's slug. Only an operator key needs it.")


class KeyQuery(PageQuery, OfTenant):
    pass


class NewKey(OfTenant):
    name = Text(default="", allow_blank=True, max_length=200)
    scopes = Items(child=Choice(Scope.values), default=["read", "write"], min_length=1, max_length=len(Scope))
    user_id = CallerId(help_text="Bind the key to this user.")
    agent_id = CallerId(help_text="Bind the key to this agent.")
    expires_at = Time(required=False, allow_null=True)


class Rotation(OfTenant):
    overlap_hours = Number(
        default=24, min_value=0, max_value=LONGEST_OVERLAP.days * 24, help_text="How long the old key works on."
    )


class ShownApiKey(serializers.Serializer[Any]):
    key_id = serializers.UUIDField(source="id")
    name = serializers.CharField()
    prefix = serializers.CharField()
    scopes = serializers.ListField(child=serializers.CharField())
    user_id = serializers.CharField(allow_null=True)
    agent_id = serializers.CharField(allow_null=True)
    usable = serializers.BooleanField()
    created_at = Time()
    expires_at = Time(allow_null=True)
    revoked_at = Time(allow_null=True)
    last_used_at = Time(allow_null=True)


class KeyWithSecret(ShownApiKey):
    api_key = serializers.CharField(allow_null=True, help_text="Shown only this once: a retry gets null.")


class KeysView(ApiView):
    unlimited = ("DELETE",)

    def admit(self, secret: str) -> None:
        if is_operator_secret(secret):
            self.caller = operator_caller(secret, Scope.ADMIN)
            if (slug := self._slug()) is None:
                raise Invalid("tenant: an operator key must name the tenant, by its slug.")
            self.scope.enter_context(tenant_scope(get_tenant(slug)))
        else:
            super().admit(secret)
            if self._slug() not in (None, self.key.tenant.slug):
                raise NotFound("tenant: this key belongs to another tenant.")

    def _slug(self) -> str | None:
        given = self.request.data if self.request.method == "POST" else self.request.query_params
        slug = given.get("tenant") if isinstance(given, dict) else None
        return slug if isinstance(slug, str) else None

    @property
    def by_operator(self) -> bool:
        return OPERATOR in self.caller.scopes

    def check_grant(self, scopes: Iterable[str]) -> None:
        """No key can make one that reaches what it can't reach itself."""
        if self.by_operator and holds_data():
            detail = "The tenant holds data, which an operator key may not reach. Use one of the tenant's own keys."
            raise Forbidden(detail, "tenant_in_use")
        if not self.by_operator and (lacking := set(scopes) - self.caller.scopes):
            raise Forbidden(f"scopes: this key can't give the {min(lacking)} scope, which it lacks.", "missing_scope")

    def find(self, key_id: UUID) -> ApiKey:
        return first_or_404(current_tenant().keys.filter(id=key_id), "There is no such key.")

    def show(self, keys: list[ApiKey]) -> list[Any]:
        """An operator is not told whom a key is bound to, nor the name of such a key."""
        bound = {} if self.by_operator else Subject.objects.in_bulk(key.subject_id for key in keys if key.subject_id)
        shown = []
        for key in keys:
            one = ShownApiKey(key).data
            if key.subject_id and (subject := bound.get(key.subject_id)):
                one[f"{subject.kind}_id"] = subject.external_id
            elif key.subject_id:
                one["name"] = ""
            shown.append(one)
        return shown

    def give(self, key: ApiKey, secret: str) -> Response:
        return Response({**self.show([key])[0], "api_key": secret}, status=201)

    def remember(self, data: Any) -> Any:
        return data["key_id"]

    def replay(self, kept: Any) -> Any:
        return {**self.show([self.find(kept)])[0], "api_key": None}


class Keys(KeysView):
    @operation(Scope.ADMIN, query=KeyQuery, reply=page_of(ShownApiKey))
    def get(self, request: Request) -> Response:
        """List the keys, newest first, without their secrets."""
        return Response(paged(current_tenant().keys.all(), self.query, self.show))

    @operation(Scope.ADMIN, body=NewKey, reply=KeyWithSecret, status=201)
    def post(self, request: Request) -> Response:
        """Create a key. An operator key may do so only while the tenant holds no data."""
        self.check_grant(self.body["scopes"])
        if (expires_at := self.body.get("expires_at")) and expires_at <= timezone.now():
            raise Invalid("expires_at: that time has passed.")
        terms = {name: value for name, value in self.body.items() if name != "tenant"}
        return self.give(*issue_key(self.caller.actor, **terms))


class OneKey(KeysView):
    @operation(Scope.ADMIN, query=OfTenant, reply=ShownApiKey)
    def get(self, request: Request, key_id: UUID) -> Response:
        """One key, without its secret."""
        return Response(self.show([self.find(key_id)])[0])

    @operation(Scope.ADMIN, query=OfTenant, status=204)
    def delete(self, request: Request, key_id: UUID) -> Response:
        """Revoke a key, at once."""
        revoke_key(self.caller.actor, current_tenant(), key_id)
        return Response(status=204)


class RotateKey(KeysView):
    @operation(Scope.ADMIN, body=Rotation, reply=KeyWithSecret, status=201)
    def post(self, request: Request, key_id: UUID) -> Response:
        """Replace a key with one that has the same rights and expiry."""
        self.check_grant(self.find(key_id).scopes)
        overlap = timedelta(hours=self.body["overlap_hours"])
        return self.give(*rotate_key(self.caller.actor, current_tenant(), key_id, overlap))
