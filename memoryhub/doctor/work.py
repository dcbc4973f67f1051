"""The checks of the worker, and of what it does for each tenant."""

from datetime import timedelta

from django.conf import settings
from django.db.models import F
from django.db.models.functions import Now

from audit.chain import verify_chain
from memories.providers.chat import get_chat_model, try_chat_model
from memories.providers.embedder import EmbedderUnavailable, embedder_status, get_embedder
from memories.recall.jobs import backlog as unembedded
from memories.recall.jobs import outdated
from memories.store.entries import embedded_text
from memories.store.vectors import embed_or_fail
from memories.store.versions import verify_audit
from memoryhub.doctor.finding import Finding
from memoryhub.runtime.presence import presence
from tenants.models import Job, Tenant
from tenants.models.job import UNFINISHED
from tenants.scope import for_each_tenant, tenant_scope

OVERDUE = timedelta(minutes=5)


def worker() -> Finding:
    running = presence(settings.SECRET_KEY)
    if running.strangers:
        detail = "A running node has another secret key than this one."
        return Finding("worker", "fail", detail, "Give every node the same MEMORYHUB_SECRET_KEY.")
    if running.worker:
        return Finding("worker", "ok", "A worker is running.")
    detail = "No worker is running, so conversations, imports and erasures wait."
    return Finding(
        "worker", "fail" if running.web else "warn", detail, "Start `memoryhub serve` or `memoryhub worker`."
    )


def jobs() -> Finding:
    overdue = Job.objects.filter(UNFINISHED, run_after__lt=Now() - OVERDUE).count()
    if overdue:
        return Finding("jobs", "warn", f"Jobs that have waited over 5 minutes: {overdue}.", "Start or add a worker.")
    failed = Job.objects.filter(status=Job.Status.FAILED, finished_at__gt=Now() - timedelta(days=1))
    if causes := sorted(set(failed.annotate(code=F("error__code")).values_list("code", flat=True))):
        detail = f"Jobs that failed in the last day: {failed.count()} ({', '.join(causes)})."
        return Finding("jobs", "warn", detail, "Read their errors in the console, mend the cause and retry them.")
    return Finding("jobs", "ok", "No job is overdue, and none failed in the last day.")


def backlog() -> Finding:
    if embedder_status().state == "off":
        return Finding("backlog", "ok", "Embedding is switched off, so recall is by keywords.")
    waiting = sum(for_each_tenant(lambda: unembedded().count()).values())
    if embedder := get_embedder():
        foreign = sum(for_each_tenant(lambda: outdated(embedder.model_id).exclude(model_key=None).count()).values())
        if foreign:
            detail = f"Texts embedded by another model, and so found by keywords only: {foreign}."
            return Finding("backlog", "warn", detail, "A worker embeds them again. So does `memoryhub reembed`.")
    if waiting:
        detail = f"Texts not yet embedded, and so found by keywords only: {waiting}."
        if embedder and (cause := next(filter(None, for_each_tenant(_why_stuck).values()), "")):
            return Finding("backlog", "warn", f"{detail} The oldest can't be: {cause}.", "See the endpoint's log.")
        return Finding("backlog", "warn", detail, "Keep a worker and the embedder up, or run `memoryhub reembed`.")
    return Finding("backlog", "ok", "Every text is embedded.")


def _why_stuck() -> str:
    oldest = unembedded().order_by("id").first()
    try:
        if oldest and (item := oldest.memory or oldest.message):
            embed_or_fail([embedded_text(item)])
    except EmbedderUnavailable as error:
        return str(error)
    return ""


def chat_models() -> Finding:
    endpoints = for_each_tenant(lambda: (model := get_chat_model()) and model.endpoint)
    for slug in {endpoint: slug for slug, endpoint in endpoints.items() if endpoint}.values():
        with tenant_scope(Tenant.objects.get(slug=slug)):
            trial = try_chat_model()
        if trial.code == "model_token_cap":
            return Finding("chat model", "warn", f"For the tenant {slug}: {trial.detail}", "Raise the cap, or wait.")
        if not trial.ok:
            remedy = "Check MEMORYHUB_LLM_BASE_URL, _MODEL, _API_KEY and _EXTRA_BODY, or that tenant's own settings."
            return Finding("chat model", "fail", f"For the tenant {slug}: {trial.detail}", remedy)
    detail = (
        "Each one in use answers."
        if any(endpoints.values())
        else "None is set, so the local judges extract, and rules summarise."
    )
    return Finding("chat model", "ok", detail)


def chains() -> Finding:
    verdicts = {"(platform)": verify_chain()} | for_each_tenant(verify_audit)
    if broken := [name for name, verdict in verdicts.items() if not verdict.valid]:
        remedy = "Keep a copy of the database, run `memoryhub audit verify` to see where, and restore a backup."
        return Finding("audit chain", "fail", f"Broken for: {', '.join(broken)}.", remedy)
    return Finding("audit chain", "ok", f"All {sum(verdict.events for verdict in verdicts.values())} events verify.")
