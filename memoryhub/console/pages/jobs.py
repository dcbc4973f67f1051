"""Background jobs, with their failures and a way to retry them."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from memoryhub.console.access import ACTION, ConsoleRequest, back, page
from memoryhub.console.labels import JOB_STATUSES
from memoryhub.console.refusals import explain_failure
from memoryhub.paging import paginate
from tenants.jobs import retry_job
from tenants.lookup import first_or_404
from tenants.models import Role


@page(Role.AUDITOR)
def jobs(request: ConsoleRequest) -> HttpResponse:
    status = request.GET["status"] if request.GET.get("status") in JOB_STATUSES else ""
    rows = request.tenant.jobs.filter(status=status) if status else request.tenant.jobs.all()
    context = {"page": paginate(request, rows, "-created_at"), "status": status, "statuses": JOB_STATUSES}
    return render(request, "console/jobs.html", context)


@page(Role.AUDITOR)
def job(request: ConsoleRequest, job_id: UUID) -> HttpResponse:
    found = first_or_404(request.tenant.jobs.filter(id=job_id), "There is no such job.")
    causes = [explain_failure(one["code"], one["detail"]) for one in (found.result or {}).get("without_model", [])]
    return render(request, "console/job.html", {"job": found, "without_model": causes})


@page(Role.OWNER, ACTION)
def retry(request: ConsoleRequest, job_id: UUID) -> HttpResponse:
    retry_job(request.actor, job_id)
    messages.success(request, _("The job is queued again."))
    return back(request)
