"""Audit events as sentences, each with a link to what it was about if that still exists."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User
from django.utils.translation import gettext_lazy as _

from audit.models import Event
from memories.models import Memory, Subject
from memories.store.access import owned_memories
from memoryhub.console.access import ConsoleRequest
from memoryhub.console.lookups import people

SENTENCES = {
    "memory.created": _("added a memory"),
    "memory.updated": _("edited a memory"),
    "memory.reverted": _("reverted a memory"),
    "memory.repeated": _("repeated a known memory"),
    "memory.superseded": _("replaced a memory with a newer one"),
    "memory.archived": _("archived a memory"),
    "memory.deleted": _("deleted a memory"),
    "memory.restored": _("restored a memory"),
    "memory.feedback": _("gave feedback on a memory"),
    "memory.doubted": _("put a memory in doubt"),
    "memory.confirmed": _("confirmed a memory"),
    "memory.rebuilt": _("rebuilt a derived memory"),
    "memory.relinked": _("linked a memory to other sources"),
    "memory.redacted": _("redacted a memory"),
    "memory.version_redacted": _("redacted a version of a memory"),
    "memory.erased": _("erased a memory"),
    "memory.trash_emptied": _("removed a memory from the trash"),
    "memory.viewed": _("opened a memory"),
    "memory.revealed": _("revealed the personal data in a memory"),
    "document.created": _("added a document"),
    "document.replaced": _("sent a new version of a document"),
    "document.erased": _("erased a document"),
    "review.opened": _("sent a memory to review"),
    "review.settled": _("settled a review"),
    "session.started": _("started a conversation"),
    "session.messages_added": _("added messages to a conversation"),
    "session.extracted": _("learned from a conversation"),
    "session.compacted": _("summarised a conversation"),
    "session.summary_discarded": _("discarded a conversation's summary"),
    "session.state_changed": _("changed a conversation's working state"),
    "session.state_expired": _("removed expired working state"),
    "session.ended": _("ended a conversation"),
    "session.erased": _("erased a conversation"),
    "message.redacted": _("redacted a message"),
    "message.erased": _("erased a message"),
    "message.forgotten": _("had a message forgotten"),
    "passages.hidden": _("hid passages from agents"),
    "passage.released": _("released a hidden passage"),
    "user.viewed": _("opened a person's page"),
    "user.listed": _("saw a person's memories in a list"),
    "user.searched": _("found a person's memories in a search"),
    "user.exported": _("exported a person's memories as CSV"),
    "user.revealed": _("revealed a person's personal data"),
    "user.paused": _("paused remembering for a person"),
    "user.resumed": _("resumed remembering for a person"),
    "user.hold_placed": _("placed a legal hold"),
    "user.hold_lifted": _("lifted a legal hold"),
    "user.merge_requested": _("asked to merge two people"),
    "user.merged": _("merged two people"),
    "user.redacted": _("redacted text in a person's data"),
    "user.erased": _("erased a person"),
    "user.erasure_held": _("was kept from erasing by a legal hold"),
    "user.erasure_due": _("lifted a hold that an erasure was waiting for"),
    "user.erasure_withdrawn": _("withdrew a request for erasure"),
    "erasure.completed": _("completed an erasure"),
    "erasure.replayed": _("repeated an erasure after a restore"),
    "redaction.previewed": _("previewed a redaction"),
    "redaction.started": _("started a redaction for everyone"),
    "export.started": _("started an export"),
    "export.downloaded": _("downloaded an export"),
    "import.started": _("started an import"),
    "import.finished": _("stopped or finished an import"),
    "import.restored": _("restored rows from an export"),
    "memory.imported": _("imported a version of a memory"),
    "portal.link_created": _("made a portal link"),
    "portal.opened": _("opened the portal"),
    "page.revealed": _("revealed the personal data on a page"),
    "page.exported": _("exported memories as CSV"),
    "playground.used": _("tried a question in the playground"),
    "entity.merged": _("merged two entities"),
    "entity.split": _("split an entity"),
    "environment.changed": _("changed an agent's environment"),
    "skill.created": _("added a skill"),
    "skill.updated": _("changed a skill"),
    "skill.used": _("recorded a skill's outcome"),
    "skill.deleted": _("deleted a skill"),
    "team.changed": _("changed a team's members"),
    "team.joined": _("added a person to a team"),
    "team.left": _("took a person out of a team"),
    "upkeep.started": _("started upkeep"),
    "upkeep.counted": _("counted recent recalls"),
    "upkeep.expire": _("retired expired memories"),
    "upkeep.fade": _("archived faded memories"),
    "upkeep.cap": _("archived memories over a person's cap"),
    "upkeep.merge": _("merged memories that said the same"),
    "upkeep.distil": _("distilled old memories"),
    "upkeep.reflect": _("drew a reflection from memories"),
    "upkeep.rebuilt": _("rebuilt derived memories"),
    "upkeep.undone": _("undid a step of upkeep"),
    "retention.applied": _("removed what had passed its retention"),
    "job.retried": _("retried a job"),
    "chat.not_stored": _("had a chat's turn go unstored"),
    "key.created": _("made an API key"),
    "key.rotated": _("rotated an API key"),
    "key.revoked": _("revoked an API key"),
    "assistant.connected": _("connected an assistant"),
    "assistant.renewed": _("renewed an assistant's access"),
    "member.added": _("added a member"),
    "member.role_changed": _("changed a member's role"),
    "member.removed": _("removed a member"),
    "account.made_operator": _("made a member the operator"),
    "invitation.created": _("invited a colleague"),
    "invitation.accepted": _("accepted an invitation"),
    "invitation.withdrawn": _("withdrew an invitation"),
    "settings.changed": _("changed the settings"),
    "limits.changed": _("changed the limits"),
    "webhook.created": _("added a webhook"),
    "webhook.changed": _("changed a webhook"),
    "webhook.rotated": _("changed a webhook's secret"),
    "webhook.tested": _("sent a webhook a test event"),
    "webhook.resent": _("sent a webhook again"),
    "webhook.deleted": _("deleted a webhook"),
    "audit.verified": _("verified the audit log"),
    "audit.exported": _("exported the audit log"),
    "backup.restored": _("restored a backup"),
    "database.purged": _("purged erased bytes from the database"),
}
_ABOUT_STAFF = ("member", "account")


@dataclass(frozen=True)
class Described:
    event: Event
    sentence: Any
    memory: Memory | None
    person: Subject | None
    colleague: str | None


def describe(request: ConsoleRequest, events: Sequence[Event]) -> list[Described]:
    def ids(*types: str) -> list[str]:
        return [event.object_id for event in events if event.object_type in types and event.object_id]

    memories = {str(memory.id): memory for memory in owned_memories(request.caller).filter(id__in=ids("memory"))}
    subject_ids = [event.subject_id for event in events if event.subject_id]
    persons = {person.id: person for person in people().filter(id__in=subject_ids)}
    staff = {str(user.pk): user.email for user in User.objects.filter(pk__in=ids(*_ABOUT_STAFF))}
    return [
        Described(
            event,
            SENTENCES.get(event.action, event.action),
            memories.get(event.object_id),
            persons.get(event.subject_id) if event.subject_id else None,
            staff.get(event.object_id) if event.object_type in _ABOUT_STAFF else None,
        )
        for event in events
    ]
