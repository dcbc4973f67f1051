"""The memory that an ended session's summary becomes. It is linked to each memory that it repeats."""

from collections.abc import Sequence
from uuid import UUID

from django.db.models import Q

from audit.actor import Actor
from audit.log import audited
from memories.conversations.sessions import lock_session
from memories.conversations.summary.entries import SummaryEntry, message_ids_of, most_important
from memories.conversations.summary.storage import read_summary
from memories.models import Memory, Origin, Session, Source
from memories.models.index import Entry
from memories.providers.embedder import EmbedderUnavailable
from memories.store import index
from memories.store.access import Caller
from memories.store.create import create_memory
from memories.store.derived import rewrite_derived
from memories.store.drafts import Draft, prepare
from memories.text.patterns import HAN
from tenants.errors import Refusal

MAX_TOKENS = 1000
IMPORTANCE = 0.4
_LABELS = {False: {"goal": "Goal: ", "todos": "To do: "}, True: {"goal": "目标：", "todos": "待办："}}


def remember_summary(actor: Actor, session_id: UUID) -> UUID | None:
    """Write the session's summary memory if one is due, or bring the one it has up to date. Gives its id."""
    with audited(actor):
        session = lock_session(session_id)
        if session is None or not (session.summary_memory_due or session.summary_memory_id):
            return None
        # Read under the owner's lock, so that no fact is superseded between being read and being linked.
        covered = _covered(session)
        entries = most_important(read_summary(session, covered), MAX_TOKENS)
        # With nothing left to say, a stale memory stays stale, and so is never recalled.
        if entries:
            session.summary_memory = _write(Caller(actor), session, _draft(session, entries, covered))
        session.summary_memory_due = False
        session.save(update_fields=["summary_memory", "summary_memory_due"])
    if session.summary_memory_id:
        _embed(session.summary_memory_id)
    return session.summary_memory_id


def _covered(session: Session) -> Q:
    """The messages that the memory may repeat: those of one namespace, and, once it has an agent, of that agent."""
    memory, said = session.summary_memory, session.messages.filter(extract=True).order_by("-position")
    if memory and said.filter(namespace=memory.namespace).exists():
        said = said.filter(namespace=memory.namespace)
    covered = Q(namespace=said.values_list("namespace", flat=True).first() or "")
    return covered & Q(agent=memory.agent_id) if memory and memory.agent_id else covered


def _content(entries: Sequence[SummaryEntry]) -> str:
    return "\n".join(_LABELS[bool(HAN.search(entry.text))].get(entry.section, "") + entry.line for entry in entries)


def _parents(entries: Sequence[SummaryEntry]) -> set[UUID]:
    sources = Source.objects.filter(message__in=message_ids_of(entries)).exclude(memory=None)
    origins = {origin for entry in entries for origin in entry.origins}
    return {
        memory_id
        for memory_id, message_id, start, end in sources.values_list("memory_id", "message_id", "start", "end")
        if any(origin.message_id == message_id and origin.overlaps([(start, end)]) for origin in origins)
    }


def _draft(session: Session, entries: Sequence[SummaryEntry], covered: Q) -> Draft:
    said = session.messages.filter(covered, extract=True)
    # A key that is bound to the agent would read it, so it carries the agent only if all of it was said to them.
    agents = list(said.order_by().values_list("agent", flat=True).distinct()[:2])
    last = said.only("namespace", "metadata", "created_at").latest("position")
    return Draft(
        owner=session.owner_id,
        agent=agents[0] if len(agents) == 1 else None,
        session_id=session.external_id,
        namespace=last.namespace,
        metadata=last.metadata,
        content=_content(entries),
        memory_type="summary",
        origin=Origin.SUMMARY,
        importance=IMPORTANCE,
        valid_from=last.created_at,
        parents=sorted(_parents(entries)),
        dedupe=False,
    )


def _write(caller: Caller, session: Session, draft: Draft) -> Memory | None:
    memory, [prepared] = session.summary_memory, prepare([draft], embed=False)
    if isinstance(prepared, Refusal):
        raise prepared
    if memory is None:
        return None if session.owner.paused else create_memory(caller, prepared).memory
    linked = set(memory.sources.values_list("parent_id", flat=True))
    if memory.stale or memory.content != prepared.draft.content or not linked.issuperset(draft.parents):
        return rewrite_derived(caller, memory.id, prepared)
    return memory


def _embed(memory_id: UUID) -> None:
    try:
        index.embed_entries(Entry.objects.filter(memory=memory_id, model_key=None))
    except EmbedderUnavailable:
        return  # The backlog job has it.
