"""Masking a secret in what its session had stored before the secret was known for one."""

from uuid import UUID

from django.db.models import Q, QuerySet

from audit.actor import WORKER
from audit.log import audited
from memories.conversations.sessions import lock_session
from memories.models import Memory, Message, Session, Version
from memories.models.privacy import Removal
from memories.models.withdrawal import HiddenPassage
from memories.privacy.copies import copies_in
from memories.privacy.redaction import replace_copies
from memories.privacy.spans import Cut
from memories.store.secrets import find_repeats, loaded
from memories.text.personal_data import placeholder
from memories.visibility.passages import unhide


def sessions_to_mask() -> QuerySet[HiddenPassage, UUID]:
    held_back = HiddenPassage.objects.filter(kind=HiddenPassage.Kind.SECRET, owner__hold=False, owner__erased_at=None)
    return held_back.values_list("message__session", flat=True).distinct()


def mask_earlier_repeats(session_id: UUID) -> None:
    """Under a legal hold they are left as they are, and stay hidden."""
    with audited(WORKER) as log:
        session = lock_session(session_id)
        if session is None or session.owner.hold:
            return
        secrets = loaded(session.secrets)

        def find(text: str, label: str) -> list[Cut]:
            return [Cut(one.start, one.end, placeholder(one.kind)) for one in find_repeats(text, secrets)]

        of_session = Q(session_id=session.external_id) | Q(sources__message__session=session)
        memory_ids = Memory.objects.filter(of_session, owner=session.owner_id).values("id")
        tables = (
            Message.objects.filter(session=session),
            Session.objects.filter(id=session.id),
            Memory.objects.filter(id__in=memory_ids),
            Version.objects.filter(memory__in=memory_ids),
        )
        if copies := [copy for rows in tables for copy in copies_in(rows, find)]:
            replace_copies(log, copies, find)
            Removal.objects.create()
        unhide(HiddenPassage.objects.filter(message__session=session, kind=HiddenPassage.Kind.SECRET))
