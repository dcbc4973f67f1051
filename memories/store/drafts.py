"""A memory on its way in. Preparing it calls the embedder, so it happens before the write's transaction."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache
from typing import Any
from uuid import UUID

from memories.models import AccessScope, Origin, Session, Status
from memories.models.passage import Passage
from memories.shaping.policy import FIELD_KEY, ShapingPolicy
from memories.shaping.sorting import sort_statements
from memories.store import index
from memories.store.fields import audience_of, check_fields, check_names, screen_fields
from memories.store.secrets import Secret, loaded
from memories.store.subjects import Ref, matching
from tenants.errors import Refusal


@dataclass(frozen=True)
class Draft:
    owner: Ref
    content: str
    agent: Ref | None = None
    team: Ref | None = None
    access_scope: str = AccessScope.PRIVATE
    session_id: str = ""
    namespace: str = ""
    key: str = ""
    summary: str = ""
    entities: Sequence[str] = ()
    metadata: dict[str, Any] = field(default_factory=dict)
    memory_type: str = "general"
    kind: str = ""
    topic: str = ""
    change: float = 0
    """With no `kind`, a job has the sentence judge give these three."""
    importance: float = 0.5
    confidence: float = 1.0
    pinned: bool = False
    speaker: str = ""
    origin: str = Origin.WRITTEN
    status: str = Status.ACTIVE
    event_at: datetime | None = None
    valid_from: datetime | None = None
    valid_to: datetime | None = None
    expires_at: datetime | None = None
    created_at: datetime | None = None
    spans: Sequence[Passage] = ()
    parents: Sequence[UUID] = ()
    """The memories that this one is derived from."""
    document_id: UUID | None = None
    event_id: str = ""
    dedupe: bool = True
    reason: str = ""

    @property
    def audience(self) -> Ref:
        return audience_of(self.owner, self.access_scope, self.team)


@dataclass(frozen=True)
class Prepared:
    """A draft that has been checked, screened for personal data and embedded."""

    draft: Draft
    masked: tuple[str, ...] = ()
    vectors: index.Vectors | None = None


def prepare(drafts: Sequence[Draft | Refusal], *, embed: bool = True) -> list[Prepared | Refusal]:
    """A bad draft gives its refusal in its place. Without `embed`, the backlog job embeds the memories later."""
    secrets_of = cache(_session_secrets)
    checked = [draft if isinstance(draft, Refusal) else _checked(draft, secrets_of) for draft in drafts]
    if not embed:
        return checked
    checked = _shaped(checked)
    texts = list({item.draft.content: None for item in checked if isinstance(item, Prepared)})
    vectors = dict(zip(texts, index.embed_texts(texts), strict=True))
    return [
        replace(item, vectors=vectors[item.draft.content]) if isinstance(item, Prepared) else item for item in checked
    ]


def _shaped(items: list[Prepared | Refusal]) -> list[Prepared | Refusal]:
    """What is written directly gets the tenant's category and profile field, where its writer has given none."""
    written = {
        at: one for at, one in enumerate(items) if isinstance(one, Prepared) and one.draft.origin == Origin.WRITTEN
    }
    fits = sort_statements(ShapingPolicy.current(), [item.draft.content for item in written.values()])
    for (at, item), fit in zip(written.items(), fits, strict=True):
        draft = item.draft
        if fit.category and draft.memory_type == "general":
            draft = replace(draft, memory_type=fit.category)
        if fit.profile_field and draft.memory_type not in ("event", "task", "error"):
            draft = replace(draft, metadata={FIELD_KEY: fit.profile_field} | draft.metadata)
        items[at] = replace(item, draft=draft)
    return items


def _session_secrets(owner: Ref, session_id: str) -> set[Secret]:
    sessions = Session.objects.filter(matching(owner, "owner__"), external_id=session_id)
    return loaded(sessions.values_list("secrets", flat=True).first() or ())


def _checked(draft: Draft, secrets_of: Callable[[Ref, str], set[Secret]]) -> Prepared | Refusal:
    try:
        check_fields(vars(draft))
        check_names(draft.owner, draft.agent, draft.audience)
        # What is drawn from messages is masked already.
        written = draft.session_id and draft.origin in (Origin.WRITTEN, Origin.IMPORTED)
        screened, masked = screen_fields(vars(draft), secrets_of(draft.owner, draft.session_id) if written else ())
    except Refusal as refusal:
        return refusal
    return Prepared(replace(draft, **screened), masked)
