"""Gathers what a context could hold, and lays it out within the budget."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID, uuid4

from memories.conversations.context.layout import Context, Note, Section, lay_out
from memories.conversations.context.query import follow_up_hint, rewritten_query, stands_alone
from memories.conversations.context.recent import Recent, read_recent
from memories.conversations.context.remembered import recalled_notes
from memories.conversations.context.standing import standing_memories, standing_notes
from memories.conversations.context.turns import Step, Turn, group_steps, latest_turns
from memories.conversations.context.updates import with_successors, with_updates
from memories.conversations.sessions import find_session
from memories.knowledge.know_how import know_how
from memories.models import Session
from memories.recall import RELEVANT, RecallQuery, log_recall, recall
from memories.recall.query import MAX_QUERY_LENGTH, Item, Recalled
from memories.recall.ranking import Embedding, begin_embedding
from memories.store import subjects
from memories.store.access import Caller
from memories.store.filters import MemoryFilter
from memories.text.tokens import normalise
from tenants.sql import index_plans

DEFAULT_MAX_TOKENS = 2000
DEFAULT_TOP_K = 10
# Turns within this share of the budget are all but sure to be shown, so recall need not spend places on them.
SURE_TURNS_SHARE = 0.2


@dataclass(frozen=True)
class ContextRequest:
    """`filters`, `top_k` and `min_score` apply to what the query recalls."""

    query: str = ""
    user_id: str | None = None
    session_id: str | None = None
    agent_id: str | None = None
    max_tokens: int = DEFAULT_MAX_TOKENS
    top_k: int = DEFAULT_TOP_K
    min_score: float = RELEVANT
    filters: MemoryFilter | None = None
    rewrite_query: bool = False
    include_query: bool = False
    log: bool = True
    held_turns: Sequence[Turn] | None = None
    """The latest turns, if the caller gives them to the model itself. The context then has none, and repeats none."""


@index_plans()
def build_context(caller: Caller, request: ContextRequest) -> Context:
    """With no query, the session's last user message is the query. Outside any transaction: it may call models."""
    started, embedding = time.perf_counter(), _embed_early(request)
    session = (
        find_session(caller, request.user_id, request.session_id, request.agent_id) if request.session_id else None
    )
    with_turns = request.held_turns is None
    recent = read_recent(caller, session, request.max_tokens, request.filters, with_turns) if session else Recent()
    query = request.query or next((turn.text for turn in reversed(recent.turns) if turn.role == "user"), "")
    steps = group_steps(_with_query(recent.turns, query) if request.include_query else recent.turns)
    recalled = _recall(caller, request, query, request.held_turns or recent.turns, steps, embedding)
    owner_id = session.owner_id if session else recalled.subject_id
    items = with_successors(caller, recalled, request.filters)
    items = [item for item in items if not _is_redundant(item, query, session)]
    held = {turn.text for turn in request.held_turns or ()}
    items = [item for item in items if not (item.message and item.content in held)]
    standing = standing_memories(caller, owner_id, request.filters)
    updated = with_updates(caller, owner_id, items, standing, request.filters)
    notes = [*standing_notes(standing), *recent.notes, *recalled_notes(updated, query)]
    notes += _know_how_notes(caller, request, query, session, owner_id)
    context = lay_out(notes, steps, request.max_tokens)
    took, best = (time.perf_counter() - started) * 1000, items[0].score if items else 0
    if request.log:
        log_recall(caller.actor, owner_id, "context", context.memory_ids, context.message_ids, took, best)
    return context


def _embed_early(request: ContextRequest) -> Embedding | None:
    """A query that needs nothing from the session is embedded while the session is read."""
    if request.rewrite_query or not request.query.strip() or not stands_alone(request.query):
        return None
    return begin_embedding(RecallQuery(request.query[:MAX_QUERY_LENGTH]))


def _with_query(turns: Sequence[Turn], query: str) -> Sequence[Turn]:
    asked = turns and turns[-1].role == "user" and turns[-1].text == query
    return turns if asked or not query else [*turns, Turn(uuid4(), "user", query)]


def _recall(
    caller: Caller,
    request: ContextRequest,
    query: str,
    turns: Sequence[Turn],
    steps: Sequence[Step],
    embedding: Embedding | None,
) -> Recalled:
    if not query.strip():
        owner = subjects.find_subject(caller.party(request.user_id, request.agent_id).owner)
        return Recalled(subject_id=owner.id if owner else None)
    rewritten = rewritten_query(query, turns) if request.rewrite_query else None
    shown = latest_turns(steps, int(request.max_tokens * SURE_TURNS_SHARE))
    asked = RecallQuery(
        query=rewritten or query[:MAX_QUERY_LENGTH],
        hint="" if rewritten else follow_up_hint(query, turns),
        user_id=request.user_id,
        agent_id=request.agent_id,
        top_k=request.top_k,
        min_score=request.min_score,
        filters=request.filters,
        exclude_message_ids=[turn.message_id for turn in shown],
        log=False,
    )
    return recall(caller, asked, embedding)


def _is_redundant(item: Item, query: str, session: Session | None) -> bool:
    """The question itself, asked before or just stored, is no answer; and this session's summary is shown already."""
    if item.message:
        return len(item.content) < 2 * len(query) and normalise(item.content) == normalise(query)
    return session is not None and item.id == session.summary_memory_id


def _know_how_notes(
    caller: Caller, request: ContextRequest, query: str, session: Session | None, owner_id: UUID | None
) -> list[Note]:
    """The environment and fitting skills of the agent that the call names, else of the session's."""
    agent_id = request.agent_id
    if agent_id is None and caller.bound_agent is None and session and session.agent:
        agent_id = session.agent.external_id
    found = know_how(caller, agent_id, query[:MAX_QUERY_LENGTH], owner_id)
    environment = [Note(Section.ENVIRONMENT, line) for line in found.environment]
    return environment + [Note(Section.SKILLS, skill) for skill in found.skills]
