"""The domain's refusals in the reader's language."""

from django.utils.translation import gettext_lazy as _

from tenants.errors import Refusal

_EXPLANATIONS = {
    "not_found": _("There is nothing here. It may have been erased, or it belongs to a tenant that you are not in."),
    "tenant_suspended": _("This tenant is suspended. The installation's operator can resume it."),
    "tenant_exists": _("A tenant with this slug exists already."),
    "last_owner": _("This is the tenant's only owner. Make someone else an owner first."),
    "already_member": _("That address belongs to a member already."),
    "invitation_ended": _("This invitation has expired, was withdrawn or has been used. Ask for a new one."),
    "duplicate": _("An active memory says this already."),
    "user_paused": _("Remembering is paused for this person. Resume it first."),
    "stale_version": _("Someone changed this memory after you opened it. Look at it again."),
    "legal_hold": _("This person is under a legal hold, so nothing was erased or redacted."),
    "review_settled": _("Someone has settled this already."),
    "memory_deleted": _("This memory is deleted. Restore it first."),
    "owner_required": _("Give a user id, or an agent id for an agent's own memory."),
    "job_not_failed": _("Only a failed job can be retried."),
}


def explain(refusal: Refusal) -> str:
    return str(_EXPLANATIONS.get(refusal.code, refusal.detail))
