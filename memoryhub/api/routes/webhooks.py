"""The tenant's webhooks and their deliveries."""

from typing import Any
from uuid import UUID

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memoryhub.api.base import ApiView, JobStarted, accepted, operation
from memoryhub.api.fields import Choice, Flag, Items, JsonObject, Strict, Text, Time
from memoryhub.api.paging import PageQuery, page_of, paged
from tenants.models import Scope
from tenants.models.webhook import Delivery
from tenants.webhooks import endpoints


class NewWebhook(Strict):
    url = Text()
    events = Items(child=Text(), max_length=100, default=["*"], help_text="Event types, `memory.*` or `*`.")
    description = Text(default="", allow_blank=True)


class WebhookChange(Strict):
    url = Text(required=False)
    events = Items(child=Text(), max_length=100, required=False)
    description = Text(required=False, allow_blank=True)
    enabled = Flag(required=False)


class ShownWebhook(serializers.Serializer[Any]):
    webhook_id = serializers.UUIDField(source="id")
    url = serializers.CharField()
    events = serializers.ListField(child=serializers.CharField())
    description = serializers.CharField(allow_blank=True)
    enabled = serializers.BooleanField()
    created_at = Time()


class WebhookWithSecret(ShownWebhook):
    secret = serializers.CharField(allow_null=True, help_text="Shown once: null when the request is a retry.")


class ShownDelivery(serializers.Serializer[Any]):
    delivery_id = serializers.UUIDField(source="id")
    status = serializers.ChoiceField(Delivery.Status.values)
    payload = JsonObject()
    attempts = serializers.ListField(child=JsonObject())
    next_attempt_at = Time(allow_null=True)
    created_at = Time()


class DeliveryQuery(PageQuery):
    status = Choice(Delivery.Status.values, required=False)


class GivesSecret(ApiView):
    def remember(self, data: Any) -> Any:
        return data | {"secret": None}


class Webhooks(GivesSecret):
    @operation(Scope.ADMIN, query=PageQuery, reply=page_of(ShownWebhook))
    def get(self, request: Request) -> Response:
        """List the webhooks."""
        return Response(paged(endpoints.tenant_webhooks(), self.query, ShownWebhook))

    def prepare(self) -> None:
        endpoints.check_destination(self.body["url"])

    @operation(Scope.ADMIN, body=NewWebhook, reply=WebhookWithSecret, status=201)
    def post(self, request: Request) -> Response:
        """Add a webhook. It gets the events from now on, signed with the secret in this reply."""
        webhook, secret = endpoints.create_webhook(self.caller.actor, **self.body)
        return Response({**ShownWebhook(webhook).data, "secret": secret}, status=201)


class OneWebhook(ApiView):
    @operation(Scope.ADMIN, reply=ShownWebhook)
    def get(self, request: Request, webhook_id: UUID) -> Response:
        """One webhook."""
        return Response(ShownWebhook(endpoints.get_webhook(webhook_id)).data)

    @operation(Scope.ADMIN, body=WebhookChange, reply=ShownWebhook)
    def patch(self, request: Request, webhook_id: UUID) -> Response:
        """Change a webhook, or turn it off or on."""
        endpoints.get_webhook(webhook_id)
        if "url" in self.body:
            endpoints.check_destination(self.body["url"])
        return Response(ShownWebhook(endpoints.change_webhook(self.caller.actor, webhook_id, self.body)).data)

    @operation(Scope.ADMIN, status=204)
    def delete(self, request: Request, webhook_id: UUID) -> Response:
        """Delete a webhook and its delivery log."""
        endpoints.delete_webhook(self.caller.actor, webhook_id)
        return Response(status=204)


class Rotate(GivesSecret):
    @operation(Scope.ADMIN, body=Strict, reply=WebhookWithSecret)
    def post(self, request: Request, webhook_id: UUID) -> Response:
        """Make a new secret. For 24 hours, deliveries are signed with the old one too."""
        webhook, secret = endpoints.rotate_secret(self.caller.actor, webhook_id)
        return Response({**ShownWebhook(webhook).data, "secret": secret})


class Test(ApiView):
    @operation(Scope.ADMIN, body=Strict, reply=JobStarted, status=202)
    def post(self, request: Request, webhook_id: UUID) -> Response:
        """Send the webhook a `webhook.tested` event."""
        return accepted(endpoints.send_test(self.caller.actor, webhook_id))


class Deliveries(ApiView):
    @operation(Scope.ADMIN, query=DeliveryQuery, reply=page_of(ShownDelivery))
    def get(self, request: Request, webhook_id: UUID) -> Response:
        """The delivery log of the last 30 days, newest first."""
        deliveries = endpoints.get_webhook(webhook_id).deliveries.all()
        return Response(paged(deliveries, self.query, ShownDelivery, ["-seq"], filters=["status"]))


class Resend(ApiView):
    @operation(Scope.ADMIN, body=Strict, reply=JobStarted, status=202)
    def post(self, request: Request, webhook_id: UUID, delivery_id: UUID) -> Response:
        """Send a delivery again, under the same `webhook-id`."""
        return accepted(endpoints.resend(self.caller.actor, webhook_id, delivery_id))
