"""The write that forgets: memories go to the trash, and the passages that said them are hidden."""

from collections import defaultdict
from collections.abc import Sequence
from uuid import UUID

from django.db.models import F

from audit.log import Log, audited
from memories.conversations.forgetting import wording
from memories.conversations.forgetting.targets import Reach, Targets
from memories.models import Memory, Message, Origin, Source, Status
from memories.models.passage import Passage
from memories.models.withdrawal import HiddenPassage, Withdrawal
from memories.store import drafts
from memories.store.access import Caller
from memories.store.create import create_memories
from memories.store.lifecycle import delete_memories
from memories.store.subjects import lock_subjects
from memories.text.folding import fold
from memories.text.key_words import key_words
from memories.text.sentences import Span, split_clauses
from memories.visibility import nearby, passages
from memories.visibility.rule import blanked
from memories.visibility.withdrawing import trace_on_commit
from tenants.errors import Conflict

REASON = "Asked to be forgotten."
_INHERITED = ("session_id", "namespace", "metadata", "memory_type", "importance", "confidence", "speaker", "valid_from")


def forget(reach: Reach, targets: Targets) -> list[Memory]:
    """Gives the memories that it moved to the trash. Restoring one shows its passages again."""
    with audited(reach.caller.actor) as log:
        lock_subjects([reach.owner.id])
        stored = Message.objects.filter(id__in=targets.texts, owner=reach.owner).values_list("id", "text")
        if dict(stored) != targets.texts:
            raise Conflict("The user's messages changed meanwhile. Try again.", "messages_changed")
        memories = targets.memories(reach)
        for memory in memories:
            if memory.id not in targets.memory_ids and memory.origin == Origin.EXTRACTED:
                _keep_the_rest(reach.caller, memory, targets)
        deleted = delete_memories(reach.caller, [memory.id for memory in memories], REASON)
        _hide(log, reach, deleted, targets)
    return deleted


def _hide(log: Log, reach: Reach, deleted: Sequence[Memory], targets: Targets) -> None:
    """A passage goes with the nearest memory drawn from its message or the turn that it answers, or else by itself."""
    of_memories = Withdrawal.objects.filter(memory__in=deleted, cause=Withdrawal.Cause.DELETED)
    of_memories.update(request=reach.request)
    by_memory, drawn = {one.memory_id: one for one in of_memories}, defaultdict[UUID, dict[int, Withdrawal]](dict)
    sources = Source.objects.filter(memory__in=deleted, message__in=targets.spans)
    for message_id, memory_id, start in sources.values_list("message", "memory", "start"):
        drawn[message_id] |= {start: by_memory[memory_id]} if memory_id in by_memory else {}
    replies = nearby.with_prompts(Message.objects.filter(id__in=targets.spans).exclude(role="user"))
    prompts, hidden, own = dict(replies.values_list("id", F("prompt_id"))), list[HiddenPassage](), []
    for message_id, spans in targets.spans.items():
        if not (near := drawn[message_id] or drawn[prompts.get(message_id) or message_id]):
            near[0] = Withdrawal(owner=reach.owner, cause=Withdrawal.Cause.FORGOTTEN, request=reach.request)
            own.append(near[0])
        for span in spans:
            _, nearest = min((abs(start - span.start), start) for start in near)
            hidden += passages.said_passages(near[nearest], [Passage(message_id, *span)])
        log.add("message.forgotten", message_id, reach.owner.id, spans=spans)
    trace_on_commit(Withdrawal.objects.bulk_create(own, batch_size=500))
    passages.hide(log, hidden)


def _keep_the_rest(caller: Caller, memory: Memory, targets: Targets) -> None:
    """Of a memory that holds two facts, the one that was not meant becomes a memory of its own."""
    for source in memory.sources.filter(message__in=targets.spans, corrected=False, end__gt=F("start")):
        assert source.message_id
        text, cited = targets.texts[source.message_id], Span(source.start, source.end)
        going = [span for span in targets.spans[source.message_id] if cited.overlaps([span])]
        if not going:
            continue
        meant = Span(max(cited.start, going[0].start), min(cited.end, going[-1].end))
        left = blanked(text, [(0, cited.start), meant, (cited.end, len(text))])
        # A chat model may cite a whole message for each of its facts. Those that it kept apart need nothing.
        rest = [span for span in split_clauses(left) if _is_stated_by(span.of(text), memory)]
        source.start, source.end = meant
        source.save(update_fields=["start", "end"])
        if rest and memory.status == Status.ACTIVE:
            kept = [_draft_like(memory, source.message_id, span, text) for span in rest]
            create_memories(caller, drafts.prepare(kept, embed=False))


def _is_stated_by(clause: str, memory: Memory) -> bool:
    """One word in common is enough only if the clause is a statement of that one word: "I'm Hana"."""
    words = key_words(clause)
    shared = words & key_words(memory.content)
    return len(shared) >= 2 or bool(shared and shared == words and wording.STANDS_ALONE.match(fold(clause)))


def _draft_like(memory: Memory, message_id: UUID, span: Span, text: str) -> drafts.Draft:
    return drafts.Draft(
        memory.owner_id,
        span.of(text).removeprefix("and "),
        agent=memory.agent_id,
        origin=Origin.EXTRACTED,
        spans=[Passage(message_id, *span)],
        **{name: getattr(memory, name) for name in _INHERITED},
    )
