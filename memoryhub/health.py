"""The probes that load balancers and supervisors call. They need no key."""

from django.db import Error, connection
from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe

from memories.providers.embedder import embedder_status, get_embedder


@require_safe
def healthz(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"status": "ok"})


@require_safe
def readyz(request: HttpRequest) -> JsonResponse:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except Error:
        return _not_ready("The database can't be reached.")
    embedder = get_embedder()
    if not embedder_status().settled:
        return _not_ready("The embedder is loading.")
    return JsonResponse({"status": "ready", "recall": "meaning and keywords" if embedder else "keywords only"})


def _not_ready(detail: str) -> JsonResponse:
    return JsonResponse({"status": "not ready", "detail": detail}, status=503, headers={"Retry-After": "2"})
