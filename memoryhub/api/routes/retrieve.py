"""Recalling memories and messages."""

from typing import Any

from django.http import HttpRequest
from django.http.response import HttpResponseBase
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memories.recall import recall
from memoryhub.api.base import ApiView, operation
from memoryhub.api.fields import Items, Strict
from memoryhub.api.head_start import head_start
from memoryhub.api.json import StoredJsonRenderer
from memoryhub.api.recall import Retrieve, Retrieved, recall_query, show_recalled
from tenants.errors import Invalid
from tenants.models import Scope

MAX_BATCH = 50


class RetrieveView(ApiView):
    renderer_classes = [StoredJsonRenderer]

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        with head_start(request) as self.begun:
            return super().dispatch(request, *args, **kwargs)

    @operation(Scope.READ, body=Retrieve, reply=Retrieved, safe=True)
    def post(self, request: Request) -> Response:
        """The memories and messages that matter most to a query, best first."""
        query = recall_query(self.body)
        return Response(show_recalled(query, recall(self.caller, query, self.begun)))


class RetrieveBatch(Strict):
    items = Items(child=Retrieve(), max_length=MAX_BATCH)


class RetrievedBatch(serializers.Serializer[Any]):
    items = Retrieved(many=True)


class RetrieveBatchView(ApiView):
    @operation(Scope.READ, body=RetrieveBatch, reply=RetrievedBatch, safe=True)
    def post(self, request: Request) -> Response:
        """Several recalls, answered in order. Nothing is written, so one bad item refuses them all."""
        results = []
        for number, query in enumerate(map(recall_query, self.body["items"])):
            try:
                results.append(show_recalled(query, recall(self.caller, query)))
            except Invalid as error:
                raise Invalid(f"items[{number}].{error.detail}", error.code) from None
        return Response({"items": results})
