"""The `/v1` routes and their documentation."""

from functools import cache

from csp.constants import UNSAFE_INLINE
from csp.decorators import csp_update
from django.http import HttpRequest, HttpResponse
from django.urls import include, path
from django.utils import translation
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.renderers import OpenApiJsonRenderer
from drf_spectacular.views import SpectacularSwaggerSplitView

from memoryhub.api.routes import (
    audit,
    context,
    decisions,
    documents,
    entities,
    environment,
    forgetting,
    imports,
    jobs,
    keys,
    memories,
    privacy,
    profile,
    retrieve,
    sessions,
    settings,
    skills,
    teams,
    tenants,
    upkeep,
    users,
    webhooks,
)

# Routes are tried in order, and recall and context are called on every turn. None has a trailing slash.
routes = [
    path("memories/retrieve", retrieve.RetrieveView.as_view()),
    path("memories/retrieve/batch", retrieve.RetrieveBatchView.as_view()),
    path("context", context.BuildContext.as_view()),
    path("memories", memories.Memories.as_view()),
    path("memories/batch", memories.Batch.as_view()),
    path("memories/<uuid:memory_id>", memories.OneMemory.as_view()),
    path("memories/<uuid:memory_id>/versions", memories.Versions.as_view()),
    path("memories/<uuid:memory_id>/restore", memories.Restore.as_view()),
    path("memories/<uuid:memory_id>/feedback", memories.Feedback.as_view()),
    path("memories/forget", forgetting.Forget.as_view()),
    path("hidden-passages", forgetting.Passages.as_view()),
    path("hidden-passages/<uuid:passage_id>", forgetting.OnePassage.as_view()),
    path("hidden-passages/<uuid:passage_id>/release", forgetting.Release.as_view()),
    path("sessions", sessions.Sessions.as_view()),
    path("sessions/<caller_id:session_id>", sessions.OneSession.as_view()),
    path("sessions/<caller_id:session_id>/messages", sessions.Messages.as_view()),
    path("sessions/<caller_id:session_id>/state", sessions.State.as_view()),
    path("sessions/<caller_id:session_id>/compact", sessions.Compact.as_view()),
    path("sessions/<caller_id:session_id>/end", sessions.End.as_view()),
    path("messages/<uuid:message_id>/decisions", decisions.Decisions.as_view()),
    path("users", users.Users.as_view()),
    path("users/merge", users.Merge.as_view()),
    path("profile", profile.Profile.as_view()),
    path("entities", entities.Entities.as_view()),
    path("entities/<uuid:entity_id>", entities.OneEntity.as_view()),
    path("teams", teams.Teams.as_view()),
    path("teams/<caller_id:team_id>/members", teams.Members.as_view()),
    path("documents", documents.Documents.as_view()),
    path("documents/<uuid:document_id>", documents.OneDocument.as_view()),
    path("documents/<uuid:document_id>/passages", documents.Passages.as_view()),
    path("skills", skills.Skills.as_view()),
    path("skills/<uuid:skill_id>", skills.OneSkill.as_view()),
    path("skills/<uuid:skill_id>/versions", skills.SkillVersions.as_view()),
    path("skills/<uuid:skill_id>/outcomes", skills.Outcomes.as_view()),
    path("skills/import", skills.SkillImport.as_view()),
    path("agents/<caller_id:agent_id>/environment", environment.AgentEnvironment.as_view()),
    path("imports", imports.Imports.as_view()),
    path("imports/<uuid:import_id>", imports.OneImport.as_view()),
    path("imports/<uuid:import_id>/failures", imports.Failures.as_view()),
    path("imports/<uuid:import_id>/cancel", imports.Cancel.as_view()),
    path("redactions", privacy.Redactions.as_view()),
    path("redactions/policy", privacy.ApplyPolicy.as_view()),
    path("erasures", privacy.Erasures.as_view()),
    path("erasures/<uuid:erasure_id>", privacy.OneErasure.as_view()),
    path("signing-key", privacy.SigningKey.as_view()),
    path("messages/<uuid:message_id>", privacy.OneMessage.as_view()),
    path("users/restrictions", privacy.Restrictions.as_view()),
    path("exports", privacy.Exports.as_view()),
    path("exports/<uuid:export_id>/download", privacy.Download.as_view()),
    path("portal-links", privacy.PortalLinks.as_view()),
    path("memories/archive", upkeep.Archive.as_view()),
    path("upkeep/preview", upkeep.PolicyPreview.as_view()),
    path("upkeep/steps", upkeep.Steps.as_view()),
    path("upkeep/steps/<uuid:step_id>/undo", upkeep.Undo.as_view()),
    path("jobs", jobs.Jobs.as_view()),
    path("jobs/<uuid:job_id>", jobs.OneJob.as_view()),
    path("jobs/<uuid:job_id>/retry", jobs.Retry.as_view()),
    path("audit", audit.Events.as_view()),
    path("audit/verify", audit.Verify.as_view()),
    path("settings", settings.Settings.as_view()),
    path("webhooks", webhooks.Webhooks.as_view()),
    path("webhooks/<uuid:webhook_id>", webhooks.OneWebhook.as_view()),
    path("webhooks/<uuid:webhook_id>/rotate", webhooks.Rotate.as_view()),
    path("webhooks/<uuid:webhook_id>/test", webhooks.Test.as_view()),
    path("webhooks/<uuid:webhook_id>/deliveries", webhooks.Deliveries.as_view()),
    path("webhooks/<uuid:webhook_id>/deliveries/<uuid:delivery_id>/resend", webhooks.Resend.as_view()),
    path("keys", keys.Keys.as_view()),
    path("keys/<uuid:key_id>", keys.OneKey.as_view()),
    path("keys/<uuid:key_id>/rotate", keys.RotateKey.as_view()),
    path("tenants", tenants.Tenants.as_view()),
    path("tenants/<str:slug>", tenants.OneTenant.as_view()),
    path("tenants/<str:slug>/suspend", tenants.Suspend.as_view()),
    path("tenants/<str:slug>/resume", tenants.Resume.as_view()),
    path("tenants/<str:slug>/usage", tenants.Usage.as_view()),
]
v1 = path("v1/", include(routes))


@cache
def _document() -> bytes:
    """It takes about a second to make, and needs no key, so it is made once."""
    with translation.override("en"):
        return OpenApiJsonRenderer().render(SchemaGenerator(patterns=[v1]).get_schema(public=True), renderer_context={})


@require_safe
def openapi(request: HttpRequest) -> HttpResponse:
    return HttpResponse(_document(), content_type="application/json")


_docs = SpectacularSwaggerSplitView.as_view(url_name="openapi", url_self="/docs")

urlpatterns = [
    v1,
    path("openapi.json", openapi, name="openapi"),
    # Swagger UI sets styles inline.
    path("docs", csp_update({"style-src": ["'self'", UNSAFE_INLINE]})(_docs)),
]
