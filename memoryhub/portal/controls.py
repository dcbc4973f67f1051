"""What concerns all of a person's data: pausing, downloading, erasing, and the receipt."""

import tempfile
from uuid import UUID

from django.core import signing
from django.http import FileResponse, HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render

from audit.log import audited
from memories.models.privacy import Erasure
from memories.privacy import erase_person, restrict
from memories.privacy.connections import connected_keys, disconnect
from memories.privacy.person_export import write_person_export
from memories.privacy.policy import Retention
from memoryhub.portal.access import (
    RECEIPT_COOKIE,
    VISIT_COOKIE,
    Visit,
    closed,
    displaced,
    is_for,
    mark_of,
    public_page,
    set_cookie,
    show,
    visitor_page,
)
from tenants.errors import Conflict
from tenants.models import Tenant
from tenants.scope import tenant_scope

RECEIPT_SECONDS = 24 * 3600


@visitor_page
def controls(request: HttpRequest, visit: Visit) -> HttpResponse:
    if request.method != "POST":
        return show(request, visit, "controls", retention=Retention.current(), assistants=connected_keys(visit.person))
    paused = request.POST.get("paused") == "true"
    restrict(visit.actor, visit.person, paused=paused)
    return visit.go_to("controls", done="paused" if paused else "resumed")


@visitor_page
def disconnect_assistant(request: HttpRequest, visit: Visit, key_id: UUID) -> HttpResponse:
    if request.method == "POST":
        disconnect(visit.actor, visit.person, key_id)
    return visit.go_to("controls")


@visitor_page
def download(request: HttpRequest, visit: Visit) -> HttpResponseBase:
    if request.method != "POST":
        return visit.go_to("controls")
    file = tempfile.TemporaryFile()  # noqa: SIM115 - the response closes it
    write_person_export(visit.person, file)
    file.seek(0)
    with audited(visit.actor) as log:
        log.add("export.downloaded", "", visit.person.id)
    return FileResponse(file, as_attachment=True, filename="my-data.zip")


@visitor_page
def erase(request: HttpRequest, visit: Visit) -> HttpResponse:
    # The box names the person too, so that nothing but their own page can erase them.
    if request.method != "POST":
        return show(request, visit, "erase", unconfirmed="unconfirmed" in request.GET)
    if request.POST.get("sure") != str(visit.person.id):
        return visit.go_to("erase", unconfirmed="1")
    try:
        erasure = erase_person(visit.actor, visit.person)
    except Conflict:
        return visit.go_to("controls", done="held")
    # The visit has gone with everything else, so a cookie of its own leads to the receipt.
    response = visit.go_to("receipt")
    set_cookie(
        request, response, RECEIPT_COOKIE, signing.dumps([str(visit.tenant.id), str(erasure.id)], salt=RECEIPT_COOKIE)
    )
    response.delete_cookie(VISIT_COOKIE, "/portal/")
    return response


@public_page
def receipt(request: HttpRequest, as_file: bool = False) -> HttpResponse:
    try:
        cookie = request.COOKIES.get(RECEIPT_COOKIE, "")
        tenant_id, erasure_id = signing.loads(cookie, salt=RECEIPT_COOKIE, max_age=RECEIPT_SECONDS)
        tenant = Tenant.objects.get(id=tenant_id)
        with tenant_scope(tenant):
            erasure = Erasure.objects.get(id=erasure_id)
            if not is_for(request, erasure.subject_id):
                return displaced(request)
            if not (as_file and erasure.receipt):
                context = {"tenant": tenant, "erasure": erasure, "mark": mark_of(erasure.subject_id)}
                return render(request, "portal/receipt.html", context)
    except (signing.BadSignature, Tenant.DoesNotExist, Erasure.DoesNotExist):
        return closed(request)
    headers = {"Content-Disposition": 'attachment; filename="erasure-receipt.json"'}
    return JsonResponse(erasure.receipt, json_dumps_params={"indent": 2, "ensure_ascii": False}, headers=headers)
