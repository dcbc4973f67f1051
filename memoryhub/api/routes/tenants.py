"""Creating and managing tenants, with an operator key."""

from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memories.privacy.tenants import erase_tenant
from memories.store.usage import tenant_usage
from memoryhub.api.base import OPERATOR, operation
from memoryhub.api.fields import Flag, JsonObject, Strict, Text, Time
from memoryhub.api.operator import OperatorView
from memoryhub.api.paging import PageQuery, page_of, paged
from tenants.models import Tenant
from tenants.provision import get_tenant, provision_tenant, suspend_tenant
from tenants.scope import tenant_scope


class NewTenant(Strict):
    slug = Text(max_length=63, help_text="Lower-case letters, digits, `-` and `_`.")
    name = Text(default="", allow_blank=True, max_length=200)


class ShownTenant(serializers.Serializer[Any]):
    tenant_id = serializers.UUIDField(source="id")
    slug = serializers.CharField()
    name = serializers.CharField()
    suspended = serializers.BooleanField()
    created_at = Time()


class TenantWithKey(ShownTenant):
    api_key = serializers.CharField(allow_null=True, help_text="Has every scope. Null if the tenant existed already.")


class TenantQuery(PageQuery):
    suspended = Flag(required=False)


class TenantUsage(serializers.Serializer[Any]):
    users = serializers.IntegerField()
    memories = serializers.IntegerField(help_text="Not counting deleted ones.")
    sessions = serializers.IntegerField()
    messages = serializers.IntegerField()
    storage_bytes = serializers.IntegerField(help_text="Of its tables and indexes.")
    tokens_today = serializers.IntegerField()
    tokens_this_month = serializers.IntegerField()
    last_used_at = Time(allow_null=True, help_text="When one of its keys was last used, to within five minutes.")
    limits = JsonObject(help_text="The limits that are on.")


class Tenants(OperatorView):
    @operation(OPERATOR, query=TenantQuery, reply=page_of(ShownTenant))
    def get(self, request: Request) -> Response:
        """List the tenants, by slug."""
        return Response(paged(Tenant.objects.all(), self.query, ShownTenant, ["slug"], filters=["suspended"]))

    @operation(OPERATOR, body=NewTenant, reply=TenantWithKey, status=(200, 201))
    def post(self, request: Request) -> Response:
        """Create a tenant and its first key. If the slug exists, nothing changes: the reply is a 200 with no key."""
        tenant, secret = provision_tenant(self.caller.actor, **self.body)
        reply = {**ShownTenant(tenant).data, "api_key": secret}
        return Response(reply, status=201 if secret else 200, headers={"Location": f"/v1/tenants/{tenant.slug}"})


class OneTenant(OperatorView):
    @operation(OPERATOR, reply=ShownTenant)
    def get(self, request: Request, slug: str) -> Response:
        """One tenant."""
        return Response(ShownTenant(get_tenant(slug)).data)

    @operation(OPERATOR, status=204)
    def delete(self, request: Request, slug: str) -> Response:
        """Erase a tenant with all of its data, for good. It is refused while a user there is under a legal hold."""
        erase_tenant(self.caller.actor, get_tenant(slug))
        return Response(status=204)


class Suspend(OperatorView):
    @operation(OPERATOR, body=Strict, reply=ShownTenant)
    def post(self, request: Request, slug: str) -> Response:
        """Stop a tenant's keys and pages from working, and keep its data."""
        tenant = get_tenant(slug)
        suspend_tenant(self.caller.actor, tenant)
        return Response(ShownTenant(tenant).data)


class Resume(OperatorView):
    @operation(OPERATOR, body=Strict, reply=ShownTenant)
    def post(self, request: Request, slug: str) -> Response:
        """End a suspension."""
        tenant = get_tenant(slug)
        suspend_tenant(self.caller.actor, tenant, suspended=False)
        return Response(ShownTenant(tenant).data)


class Usage(OperatorView):
    @operation(OPERATOR, reply=TenantUsage)
    def get(self, request: Request, slug: str) -> Response:
        """What a tenant stores and spends, as counts."""
        with tenant_scope(get_tenant(slug)):
            return Response(TenantUsage(tenant_usage()).data)
