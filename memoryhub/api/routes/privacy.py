"""Redaction, erasure, restrictions, exports and links into the portal."""

from datetime import datetime
from typing import Any
from uuid import UUID

from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from audit.signing import public_key
from memories import privacy
from memories.models import Message
from memories.models.privacy import Erasure, Export
from memories.privacy.person import MAX_REFERENCE, pause_if_held
from memories.privacy.portal import PortalLink
from memories.privacy.redaction import MAX_LENGTH
from memoryhub.api.base import ANY_KEY, ApiView, JobStarted, accepted, operation
from memoryhub.api.fields import CallerId, Flag, JsonObject, Strict, Text, Time
from memoryhub.api.memories import ShownPassage
from memoryhub.links import public_url
from tenants.errors import Invalid
from tenants.lookup import first_or_404
from tenants.models import Job, Scope


class ForUser(Strict):
    user_id = CallerId()


class RedactionBody(ForUser):
    text = Text(max_length=MAX_LENGTH)
    dry_run = Flag(default=False)
    all_users = Flag(default=False)


class ShownRedaction(serializers.Serializer[Any]):
    dry_run = serializers.BooleanField()
    counts = serializers.DictField(child=serializers.IntegerField(), help_text="The rows that held the text, by kind.")
    occurrences = serializers.IntegerField()
    doubtful = ShownPassage(many=True, help_text="These may say it in other words. They are hidden, for staff to cut.")


class Redactions(ApiView):
    unlimited = ("POST",)

    @operation(Scope.ERASE, body=RedactionBody, reply=ShownRedaction, status=(200, 202))
    def post(self, request: Request) -> Response:
        """Replace some text in every copy that a user has. With `all_users` it is tenant-wide, and a job."""
        text, dry_run, person = self.body["text"], self.body["dry_run"], None
        if self.body["all_users"]:
            self.caller.require(Scope.ADMIN)
            if self.body.get("user_id"):
                raise Invalid("user_id: give either a user_id or all_users, not both.")
        else:
            person = self.caller.person(self.body.get("user_id"))
        if dry_run:
            # A count tells whether the text is there.
            self.caller.require(Scope.READ)
            done = privacy.preview_redaction(person, text)
        elif person is None:
            return accepted(privacy.redact_everywhere(self.caller.actor, text))
        else:
            done = privacy.redact(self.caller.actor, person, text)
        counts = {"memories": 0, "versions": 0, "messages": 0, **done.counts}
        return Response(ShownRedaction({**vars(done), "dry_run": dry_run, "counts": counts}).data)


class ApplyPolicy(ApiView):
    @operation(Scope.ADMIN, body=Strict, reply=JobStarted, status=202)
    def post(self, request: Request) -> Response:
        """Mask, in what is already stored, the kinds of personal data that the tenant now masks or rejects."""
        self.caller.require(Scope.ERASE)
        return accepted(privacy.apply_policy(self.caller.actor))


class ErasureBody(ForUser):
    reference = Text(max_length=MAX_REFERENCE, required=False, allow_blank=True, allow_null=True)


class ErasureStarted(JobStarted):
    erasure_id = serializers.UUIDField()


class Erasures(ApiView):
    unlimited = ("POST",)

    def prepare(self) -> None:
        pause_if_held(self.caller.actor, self.caller.person(self.body.get("user_id")), self.body.get("reference") or "")

    @operation(Scope.ERASE, body=ErasureBody, reply=ErasureStarted, status=202, outlives_erasure=True)
    def post(self, request: Request) -> Response:
        """Erase a user. They are unreadable on return, and the job's result is the signed receipt."""
        person = self.caller.person(self.body.get("user_id"))
        erasure = privacy.erase_person(self.caller.actor, person, self.body.get("reference") or "")
        return accepted(Job(id=erasure.job_id), erasure_id=erasure.id)


class ShownErasure(serializers.Serializer[Any]):
    erasure_id = serializers.UUIDField(source="id")
    created_at = Time()
    finished_at = Time(allow_null=True)
    receipt = JsonObject(allow_null=True)


class OneErasure(ApiView):
    unlimited = ("GET",)

    @operation(Scope.ERASE, reply=ShownErasure)
    def get(self, request: Request, erasure_id: UUID) -> Response:
        """An erasure's receipt, which is kept after its job is gone."""
        erasures = Erasure.objects.none() if self.caller.bound else Erasure.objects.filter(id=erasure_id)
        return Response(ShownErasure(first_or_404(erasures, "There is no such erasure.")).data)


class ShownKey(serializers.Serializer[Any]):
    algorithm = serializers.CharField()
    public_key = serializers.CharField(help_text="32 bytes in hexadecimal.")


class SigningKey(ApiView):
    @operation(ANY_KEY, reply=ShownKey)
    def get(self, request: Request) -> Response:
        """The public key that checks this installation's receipts and audit exports."""
        return Response({"algorithm": "Ed25519", "public_key": public_key()})


class OneMessage(ApiView):
    unlimited = ("DELETE",)

    @operation(Scope.ERASE, status=204)
    def delete(self, request: Request, message_id: UUID) -> Response:
        """Erase a message and what was learned from it."""
        message = first_or_404(
            Message.objects.filter(self.caller.owned(), id=message_id).only("owner_id"), "There is no such message."
        )
        privacy.erase_message(self.caller.actor, message)
        return Response(status=204)


class RestrictionsBody(ForUser):
    paused = Flag(required=False)
    hold = Flag(required=False)


class ShownRestrictions(serializers.Serializer[Any]):
    user_id = serializers.CharField()
    paused = serializers.BooleanField()
    hold = serializers.BooleanField()


class Restrictions(ApiView):
    @operation(ANY_KEY, body=RestrictionsBody, reply=ShownRestrictions)
    def post(self, request: Request) -> Response:
        """Pause remembering for a user (`write` scope), or put their data under a legal hold (`admin` scope)."""
        changes = {name: self.body[name] for name in ("paused", "hold") if name in self.body}
        self.caller.require(Scope.ADMIN if "hold" in changes or self._is_admin() else Scope.WRITE)
        subject = privacy.restrict(self.caller.actor, self.caller.person(self.body.get("user_id")), **changes)
        return Response({"user_id": subject.external_id, "paused": subject.paused, "hold": subject.hold})

    def _is_admin(self) -> bool:
        return Scope.ADMIN in self.caller.scopes and not self.caller.bound

    def remember(self, data: Any) -> Any:
        return {"paused": data["paused"], "hold": data["hold"]}

    def replay(self, kept: Any) -> Any:
        bound = self.caller.bound
        return {"user_id": bound.external_id if bound else self.body["user_id"], **kept}


class Exports(ApiView):
    @operation(ANY_KEY, body=ForUser, reply=JobStarted, status=202)
    def post(self, request: Request) -> Response:
        """Export a user (`read` scope), or with no `user_id` the whole tenant (`admin` scope)."""
        # A null is more likely an id that went missing than a wish for everyone's data.
        for_person = "user_id" in self.body or self.caller.bound
        self.caller.require(Scope.READ if for_person else Scope.ADMIN)
        person = self.caller.person(self.body.get("user_id")) if for_person else None
        return accepted(Job(id=privacy.start_export(self.caller.actor, person).job_id))


class Download(ApiView):
    @operation(ANY_KEY, reply=OpenApiTypes.BINARY)
    def get(self, request: Request, export_id: UUID) -> FileResponse:
        """An export's ZIP file, for a key that could have asked for it."""
        exports = Export.objects.filter(subject=self.caller.bound) if self.caller.bound else Export.objects.all()
        export = first_or_404(
            exports.filter(id=export_id),
            "There is no such export. It may have expired, or been withdrawn after an erasure.",
        )
        self.caller.require(Scope.READ if export.subject_id else Scope.ADMIN)
        file = privacy.open_export(self.caller.actor, export)
        name, headers = f"memoryhub-export-{export.id}.zip", {"Cache-Control": "no-store"}
        return FileResponse(file, as_attachment=True, filename=name, headers=headers)


class ShownLink(serializers.Serializer[Any]):
    url = serializers.CharField()
    expires_at = Time()


class PortalLinks(ApiView):
    @operation(Scope.READ, body=ForUser, reply=ShownLink, status=201)
    def post(self, request: Request) -> Response:
        """A single-use link into the portal. Its holder can read, correct and erase, so the key needs all three."""
        self._require_all()
        self.link = privacy.create_portal_link(self.caller.actor, self.caller.person(self.body.get("user_id")))
        return Response(self._shown(), status=201)

    def _require_all(self) -> None:
        self.caller.require(Scope.WRITE)
        self.caller.require(Scope.ERASE)

    def _shown(self) -> Any:
        return ShownLink({"url": public_url(self.request, self.link.path), "expires_at": self.link.expires_at}).data

    def remember(self, data: Any) -> Any:
        return {"id": self.link.id, "expires_at": self.link.expires_at.isoformat()}

    def replay(self, kept: Any) -> Any:
        self._require_all()
        self.link = PortalLink.of(UUID(kept["id"]), datetime.fromisoformat(kept["expires_at"]))
        return self._shown()
