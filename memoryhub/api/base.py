"""The base of every route: the key selects the tenant, and `operation` declares the rest."""

import hashlib
import json
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import wraps
from typing import Any, cast

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest, QueryDict
from django.http.response import HttpResponseBase
from django.utils import translation
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from memories.models.subject import MAX_ID_LENGTH
from memories.store.access import Caller
from memories.store.fields import check_json
from memories.store.idempotency import Attempt, Reply
from memoryhub.api.fields import Strict, validated
from memoryhub.api.problems import problem_response, refusal_for
from tenants.errors import Forbidden, Invalid, Unauthenticated
from tenants.keys import authenticate
from tenants.limits import count_request
from tenants.models import ApiKey, Job
from tenants.operator_keys import authenticate_operator, is_operator_secret
from tenants.scope import tenant_scope

ANY_KEY = "any"
"""In place of a scope, for an operation that decides for itself which one a call needs."""
OPERATOR = "operator"
"""In place of a scope, for what only an operator key may do. Each of these can be repeated as it is."""

Serializer = type[serializers.Serializer[Any]]
Method = Callable[..., HttpResponseBase]


@dataclass(frozen=True)
class Operation:
    scope: str
    safe: bool
    outlives_erasure: bool


class ApiView(APIView):
    """Methods run inside the key's tenant, with `caller`, and with `query` and `body` validated."""

    key: ApiKey
    caller: Caller
    query: dict[str, Any]
    body: dict[str, Any]
    prepared: Any = None
    unlimited: tuple[str, ...] = ()
    """The methods that must work even when the tenant is over its limits."""

    http_method_names = ["get", "post", "put", "patch", "delete"]

    def prepare(self) -> Any:
        """A POST's slow work, such as embedding. With an `Idempotency-Key`, `post` itself runs in a transaction."""

    def remember(self, data: Any) -> Any:
        """What to keep of a POST's reply for a retry. Override this, with `replay`, if it holds anyone's text."""
        return data

    def replay(self, kept: Any) -> Any:
        return kept

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        translation.activate(settings.LANGUAGE_CODE)  # whatever `Accept-Language` says, as programs read the errors
        with ExitStack() as self.scope:
            return super().dispatch(request, *args, **kwargs)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").strip().partition(" ")
        if scheme.lower() not in ("bearer", "token") or not secret:
            raise Unauthenticated("Send an API key as `Authorization: Bearer KEY`.")
        self.admit(secret.strip())

    def admit(self, secret: str) -> None:
        """Check the key, and enter its tenant."""
        self.key = self.key_for(secret)
        if self.request.method not in self.unlimited:
            count_request(self.key)
        self.scope.enter_context(tenant_scope(self.key.tenant))
        self.caller = Caller.of_key(self.key)

    def key_for(self, secret: str) -> ApiKey:
        if is_operator_secret(secret):
            authenticate_operator(secret)
            raise Forbidden("An operator key reaches no tenant's data. Use one of the tenant's keys.", "operator_key")
        return authenticate(secret)

    def handle_exception(self, exc: Exception) -> Any:
        refusal = refusal_for(exc)
        # Its frames hold the request's body in a cycle, which would keep it in memory until the next collection.
        exc.__traceback__ = None
        return problem_response(refusal)

    def expected_version(self) -> int | None:
        """The version in `If-Match`. A tag that is no version matches nothing."""
        tag = self.request.headers.get("If-Match", "*").strip().removeprefix("W/").strip('"')
        return None if tag == "*" else int(tag) if tag.isdecimal() and len(tag) < 10 else -1


def operation(
    scope: str,
    *,
    query: Serializer = Strict,
    body: Serializer | None = None,
    reply: Any = None,
    status: int | tuple[int, ...] = 200,
    safe: bool = False,
    outlives_erasure: bool = False,
) -> Callable[[Method], Method]:
    """Declare a method's scope and shapes. The method takes `request` and its path's parameters, as in DRF.

    A POST honours `Idempotency-Key` unless it is `safe`, which means that it writes nothing.
    """
    declared = Operation(scope, safe, outlives_erasure)

    def decorate(method: Method) -> Method:
        @wraps(method)
        def run(view: ApiView, request: Request, **path: Any) -> HttpResponseBase:
            if scope != ANY_KEY:
                view.caller.require(scope)
            _check_path(path)
            view.query = validated(query, request.query_params) if request.query_params or query is not Strict else {}
            view.body = validated(body, _body_of(request)) if body else {}
            if request.method != "POST":
                return method(view, request, **path)
            if not safe and scope != OPERATOR and "Idempotency-Key" in request.headers:
                return _once(view, lambda: method(view, request, **path), declared)
            view.prepared = view.prepare()
            return method(view, request, **path)

        run.operation = declared  # type: ignore[attr-defined]
        replies = {code: None if code == 204 else reply for code in ((status,) if isinstance(status, int) else status)}
        return extend_schema(parameters=[] if query is Strict else [query], request=body, responses=replies)(run)

    return decorate


class JobStarted(serializers.Serializer[Any]):
    job_id = serializers.UUIDField()


def accepted(job: Job, **more: Any) -> Response:
    """The reply to slow work."""
    return Response({**more, "job_id": job.id}, status=202, headers={"Location": f"/v1/jobs/{job.id}"})


def etag(version: int) -> dict[str, str]:
    return {"ETag": f'"{version}"'}


def _body_of(request: Request) -> Any:
    # DRF gives an empty body as a form when it is labelled as one.
    return {} if isinstance(request.data, QueryDict) and not request.data else request.data


def _check_path(path: dict[str, Any]) -> None:
    for name, value in path.items():
        if isinstance(value, str):
            check_json(value, name)
            if len(value) > MAX_ID_LENGTH:
                raise Invalid(f"{name}: longer than the limit of {MAX_ID_LENGTH} characters.")


def _once(view: ApiView, post: Callable[[], Any], declared: Operation) -> HttpResponseBase:
    request = view.request
    key = request.headers["Idempotency-Key"]
    if not 0 < len(key) <= MAX_ID_LENGTH:
        raise Invalid(f"Idempotency-Key: must have 1 to {MAX_ID_LENGTH} characters.")
    sent = [request.path_info, request.query_params, _body_of(request)]
    attempt = Attempt(view.caller, key, json.dumps(sent, sort_keys=True, default=_file_digest).encode())
    responses = []

    def write() -> Reply:
        responses.append(post())
        return Reply(responses[0].status_code, view.remember(responses[0].data))

    earlier = attempt.earlier_reply()
    if earlier is None:
        view.prepared = view.prepare()
        earlier = attempt.run(write, outlives_erasure=declared.outlives_erasure)
    if earlier is None:
        return responses[0]
    return Response(view.replay(earlier.data), status=earlier.status, headers={"Idempotent-Replayed": "true"})


def _file_digest(upload: UploadedFile) -> str:
    digest = hashlib.file_digest(cast(Any, upload), "sha256")
    upload.seek(0)
    return digest.hexdigest()
