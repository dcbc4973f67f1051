"""The domain's refusals and failures in the reader's language. They are raised and stored in English."""

import re
from collections.abc import Mapping
from typing import Any

from django.utils.translation import get_language
from django.utils.translation import gettext_lazy as _

from tenants.errors import Refusal

# For these codes the API's wording is for programmers, so it is replaced in every language.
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
# The rest keep their own, more exact words in English. Other languages get these, by code.
_CAUSES = {
    "tenant_held": _("A person in this tenant is under a legal hold, so nothing was erased."),
    "tenant_restoring": _("This tenant is being restored from a backup. Try again afterwards."),
    "not_database_owner": _("Only the database's owner can create or delete tenants. Use the command line."),
    "no_model": _("No chat model is set, so the local judges extract, and rules summarise."),
    "model_timeout": _("The chat model did not answer in time."),
    "model_unreachable": _("The chat model's server could not be reached."),
    "model_unavailable": _("The chat model's server is busy or failing."),
    "model_rate_limited": _("The chat model's server is getting too many requests."),
    "model_unauthorized": _("The chat model's server refused the request. Check the API key."),
    "model_rejected": _("The chat model's server refused the request. Check the base URL and the model's name."),
    "model_refused": _("The chat model's content filter refused the text."),
    "model_out_of_credit": _("The account at the chat model's provider is out of credit."),
    "model_context_exceeded": _("The prompt is too long for the chat model. Raise its context size."),
    "model_needs_field": _('Set the extra fields to {"enable_thinking": false}.'),
    "model_reply_invalid": _("The chat model's reply could not be read. Check the base URL and the model's name."),
    "model_reply_empty": _("The chat model's reply was empty."),
    "model_reply_cut_off": _("The chat model's reply was cut off before its end."),
    "model_token_cap": _("The chat model's token cap is reached."),
    "ingest_failed": _("The messages were not learned from. Retry that job, then this."),
    "internal_error": _("The job met an unexpected fault. See the server's log."),
    "unknown_job": _("This worker does not know this kind of job. Upgrade it, then retry."),
    "worker_lost": _("The worker stopped each time that it ran this job."),
    "database_unavailable": _("The database broke off the job's work."),
    "sources_changing": _("The memory's sources changed while it was being rebuilt."),
    "changed": _("A memory changed while upkeep was reading it."),
    "audit_chain_broken": _("The audit log is broken. Verify it to see where."),
    "import_stopped": _("The import was stopped. What it had stored until then stays."),
    "import_unlearned": _(
        "The messages are stored, but not all were learned from. See the failed jobs, then retry this."
    ),
    "delivery_failed": _("Not every event was delivered. The webhook's delivery log says why."),
    "import_finished": _("This import has already been read to its end."),
    "ledger_unavailable": _("The erasure ledger can't be written, so nothing was changed. Check the storage."),
    "personal_data_rejected": _("This holds personal data that the tenant's policy refuses. Nothing was stored."),
    "quota_exceeded": _("The tenant has reached one of its limits. See the settings, or ask the operator."),
    "user_erased": _("This person was erased. Nothing was stored."),
    "unknown_source": _("A source of this memory is gone."),
    "already_undone": _("This step has been undone already."),
    "outdated": _("The kept memory has since been corrected or withdrawn, so its copies stay archived."),
    "too_many_skills": _("The agent has as many skills as it may."),
    "too_many_webhooks": _("The tenant has as many webhooks as it may."),
    "webhook_disabled": _("This webhook is turned off. Turn it on first."),
    "key_ended": _("This key has ended already. Create a new one."),
}
# What has no code of its own is known by its wording.
_WORDINGS = {
    r"longer than (?:the limit of )?([\d,]+) characters|at most ([\d,]+) characters": _("Use at most %s characters."),
    r"(?:larger than the limit of|may be up to) ([\d,]+ [KMG]i?B)": _("It is larger than the limit of %s."),
    r"less than or equal to (\d+)|a number from 0 to (\d{2,})": _("Give a number no higher than %s."),
    r"greater than or equal to (\d+)": _("Give a number no lower than %s."),
    r"entities: give at most (\d+)": _("Give at most %s tags, and keep each short."),
    r"slug: use up to (\d+)": _("Use up to %s lower-case letters, digits, - and _, starting with a letter or digit."),
    r"not a valid URL|must start with http|port must be": _("Give a whole URL that starts with http:// or https://."),
    r"must not hold a user name": _("The URL must not hold a user name or password."),
    r"must not have a query string": _("The URL must not have a query string."),
    r"could not be resolved": _("The URL's host name could not be resolved."),
    r"not a public address": _(
        "The URL's host is not a public address. The operator can allow it in MEMORYHUB_OUTBOUND_ALLOW."
    ),
    r"give both base_url and model": _("Give both the base URL and the model, or neither."),
    r"api_key: String should match": _("An API key has only ASCII characters, and no spaces."),
    r"to a user or to an agent, not to both": _("A key is bound to a user or to an agent, not to both."),
    r"the same entity already": _("These are the same entity already."),
    r"known only in different scopes": _("The two are known only in different scopes. Merge within one scope."),
    r"no merge joined this name": _("No merge joined this name. If a memory calls it an alias, edit that memory."),
    r"a team may have up to ([\d,]+)": _("A team may have up to %s members."),
    r"(\d+) imports are under way": _("%s imports are under way, which is the limit. Wait for one to end."),
    r"line (\d+) is not valid YAML": _("The YAML is not valid at line %s."),
    r"two skills have the same name": _("Two skills have the same name."),
    r"a SKILL.md begins with": _("A SKILL.md begins with its name and description between two lines of ---."),
    r"must be a mapping with a name": _("A skill must be a mapping with a name, such as `name: deploy`."),
    r"invitation is for another address": _("The invitation is for another address."),
    r"Event (\d+) is missing or was changed": _("Event %s is missing or was changed."),
    r"cut short: it ends at event (\d+)": _("The log was cut short: it ends at event %s."),
    r"rewritten at or before event (\d+)": _("The log was rewritten at or before event %s."),
}
_HTTP_STATUS = re.compile(r" \(HTTP \d+\)")


def explain(refusal: Refusal) -> str:
    return str(_EXPLANATIONS.get(refusal.code) or explain_failure(refusal.code, refusal.detail))


def explain_code(code: str) -> str:
    """For a failure of the chat model of which only the code is known."""
    return str(_EXPLANATIONS.get(code) or _CAUSES.get(code) or _CAUSES["model_unreachable"])


def explain_failure(code: str, detail: str) -> str:
    """Why a job, a check or a call failed. A cause that has no translation stays in English."""
    known = _EXPLANATIONS.get(code) or _CAUSES.get(code)
    if known and not _reads_english():
        return str(known) + "".join(_HTTP_STATUS.findall(detail))
    return reword(detail, _WORDINGS)


def reword(english: str, wordings: Mapping[str, Any]) -> str:
    """The translation for the first pattern that is found, filled in with what the pattern's groups caught."""
    if not _reads_english():
        for pattern, words in wordings.items():
            if found := re.search(pattern, english):
                return str(words) % tuple(group.strip() for group in found.groups() if group)
    return english


def _reads_english() -> bool:
    return (get_language() or "en").startswith("en")
