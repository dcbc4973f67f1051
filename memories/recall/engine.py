"""A recall from start to end."""

from django.utils import timezone

from memories.providers.reranker import get_reranker
from memories.recall.explain import explain_absences
from memories.recall.log import log_recall
from memories.recall.passages import with_passages
from memories.recall.pool import load_pool
from memories.recall.query import MAX_QUERY_LENGTH, MAX_TOP_K, MAX_TOP_K_AMONG, Recalled, RecallQuery
from memories.recall.ranking import Embedding, begin_embedding, rank
from memories.recall.reach import find_reach
from memories.recall.selection import Selection
from memories.recall.stopwatch import Stopwatch
from memories.store.access import Caller
from tenants.errors import Invalid
from tenants.sql import index_plans


def recall(caller: Caller, query: RecallQuery, begun: Embedding | None = None) -> Recalled:
    """The memories and messages that matter most to the query, among those that its user or agent may recall.

    A caller with other work to do first can pass an embedding that it has `begun`.
    """
    watch, now = Stopwatch(), timezone.localtime()
    _check(query)
    embedding = begin_embedding(query, begun)
    reach = find_reach(caller, query)
    with index_plans():
        pool = load_pool(reach, now, embedding.space if embedding else None)
        watch.lap("scan")
        recalled = Recalled(timings=watch.timings, subject_id=reach.subject_id)
        if pool:
            _select(recalled, Selection(query, reach, rank(query, reach, pool, embedding, now, watch), now), watch)
    if query.explain and query.among is None:
        recalled.left_out += explain_absences(caller, query, reach, pool, now)
        watch.lap("explain")
    _finish(caller, query, recalled, watch.stop())
    return recalled


def _select(recalled: Recalled, selection: Selection, watch: Stopwatch) -> None:
    if selection.query.rerank and (reranker := get_reranker()):
        selection.rerank(reranker)
        recalled.reranked = True
        watch.lap("rerank")
    recalled.items = with_passages(selection.choose(selection.query.top_k), selection.query, selection.ranking.meaning)
    recalled.left_out, recalled.by_meaning = selection.left_out, selection.ranking.meaning is not None
    recalled.withheld_message_ids = selection.withheld
    watch.lap("fetch")


def _check(query: RecallQuery) -> None:
    if not query.query.strip():
        raise Invalid("query: must not be empty.")
    if len(query.query) > MAX_QUERY_LENGTH:
        raise Invalid(f"query: longer than the limit of {MAX_QUERY_LENGTH:,} characters.")
    most = MAX_TOP_K if query.among is None else MAX_TOP_K_AMONG
    if not 1 <= query.top_k <= most:
        raise Invalid(f"top_k: must be from 1 to {most:,}.")


def _finish(caller: Caller, query: RecallQuery, recalled: Recalled, milliseconds: float) -> None:
    if query.log:
        memory_ids = [item.id for item in recalled.items if item.kind == "memory"]
        message_ids = [item.id for item in recalled.items if item.kind == "message"]
        best = recalled.items[0].score if recalled.items else 0
        log_recall(caller.actor, recalled.subject_id, query.purpose, memory_ids, message_ids, milliseconds, best)
