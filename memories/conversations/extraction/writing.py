"""Carries out a plan through the store's write functions, inside the caller's transaction."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from memories.conversations.extraction.candidates import Candidate, Reason
from memories.conversations.extraction.known import Known
from memories.conversations.extraction.reconciliation import Outcome, Step, speaker_of
from memories.conversations.extraction.restatements import late_restatements, restatements
from memories.models import Memory, Message, Origin, Source, Status
from memories.store.access import Caller
from memories.store.create import Written, add_spans, create_memories
from memories.store.drafts import Draft, Prepared, Span, prepare
from memories.store.index import Vectors
from memories.store.reviews import flag_contradiction
from memories.store.succession import supersede_memory
from memories.text.entities import find_names
from tenants.errors import TooMany

REPLACED = "Replaced by a later statement."


def carry_out(caller: Caller, steps: Sequence[Step], vectors: Mapping[str, Vectors | None]) -> None:
    """Afterwards each step's subject is stored, or the step's outcome says that the store refused it."""
    creating = [(step, step.subject) for step in steps if step.creates and step.subject]
    drafts = prepare([_draft(step, subject) for step, subject in creating], embed=False)
    prepared = [
        replace(item, vectors=vectors.get(item.draft.content)) if isinstance(item, Prepared) else item
        for item in drafts
    ]
    for (_, subject), written in zip(creating, create_memories(caller, prepared) if prepared else [], strict=True):
        if isinstance(written, TooMany):
            raise written  # it will pass, so the messages are left to be learned from later
        subject.stored = written.memory if isinstance(written, Written) else None
    for step in steps:
        if step.subject and step.subject.stored:
            _link(caller, step, step.subject.stored)
        elif step.subject:
            step.outcome = Outcome.REFUSED


def withhold_repeats(caller: Caller, messages: Sequence[Message]) -> None:
    for memory, spans in late_restatements(messages):
        add_spans(caller, memory.id, spans)


def _draft(step: Step, subject: Known) -> Draft:
    message, candidate, content = step.message, step.candidate, subject.claim.content
    draft = Draft(
        owner=message.owner_id,
        content=content,
        agent=message.agent_id,
        session_id=message.session.external_id,
        namespace=message.namespace,
        metadata=message.metadata,
        entities=candidate.entities if content == candidate.content else find_names(content),
        memory_type=candidate.memory_type,
        importance=candidate.importance,
        confidence=candidate.confidence,
        speaker=speaker_of(message),
        origin=Origin.EXTRACTED,
        status=Status.QUARANTINED if candidate.reason is Reason.INJECTION else Status.ACTIVE,
        event_at=candidate.event_time,
        valid_from=message.created_at,
        spans=[_span(message, candidate)],
        # The plan has looked for repeats, under the owner's lock and with regard to when each was said.
        dedupe=False,
    )
    predecessor = next((old.stored for old, _ in step.ends if old.stored), None)
    return _inheriting(draft, predecessor, candidate) if predecessor and not step.successor else draft


def _inheriting(draft: Draft, old: Memory, candidate: Candidate) -> Draft:
    """A correction takes the place of what it corrects: its key, pin and weight, and if need be its type."""
    return replace(
        draft,
        pinned=old.pinned,
        importance=max(draft.importance, old.importance),
        memory_type=old.memory_type if candidate.reason is Reason.CORRECTION else draft.memory_type,
        key=old.key if old.status == Status.ACTIVE else "",
    )


def _link(caller: Caller, step: Step, memory: Memory) -> None:
    at = step.message.created_at
    if not step.creates:
        add_spans(caller, memory.id, [_span(step.message, step.candidate)])
    if step.borrows:
        add_spans(caller, memory.id, _origins(step.borrows))
    for old, conflict in step.ends:
        if not old.stored:
            continue
        if conflict and (echoes := restatements(old.stored, conflict.earlier, at)):
            add_spans(caller, old.stored.id, echoes)
        # By taking over a key, the new memory has superseded its holder already.
        if not (step.creates and memory.key and memory.key == old.stored.key):
            supersede_memory(caller, old.stored.id, memory.id, REPLACED, at=at)
    if step.successor and step.successor.stored and step.subject:
        if step.outdated and (echoes := restatements(memory, step.outdated, step.subject.valid_to or at)):
            add_spans(caller, memory.id, echoes)
        supersede_memory(caller, memory.id, step.successor.stored.id, REPLACED, at=step.subject.valid_to)
    for other in step.clashes:
        if other.stored:
            ordered = (memory.id, other.stored.id) if other.stated_at <= at else (other.stored.id, memory.id)
            flag_contradiction(caller, *ordered)


def _origins(borrowed: list[Known]) -> list[Span]:
    """Empty spans in the messages whose words were taken over: they withhold nothing, but erasure follows them."""
    sources = Source.objects.filter(memory__in=[old.stored for old in borrowed if old.stored], message__role="user")
    return [Span(message_id, start, start) for message_id, start in sources.values_list("message_id", "start")]


def _span(message: Message, candidate: Candidate) -> Span:
    return Span(message.id, *candidate.span)
