"""Carries out a plan through the store's write functions, inside the caller's transaction."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from memories.conversations.extraction.candidates import Candidate, Reason, Said
from memories.conversations.extraction.known import Arrival, Known
from memories.conversations.extraction.reconciliation import Outcome, Step
from memories.models import Memory, Message, Origin, Source, Status
from memories.models.passage import Passage
from memories.providers.judges import Label
from memories.shaping.policy import BUILT_IN, FIELD_KEY, ShapingPolicy, named
from memories.store.access import Caller
from memories.store.create import Written, add_spans, create_memories
from memories.store.drafts import Draft, Prepared, prepare
from memories.store.reviews import flag_contradiction
from memories.store.succession import supersede_memory
from memories.text.entities import find_names
from tenants.errors import TooMany

REPLACED = "Replaced by a later statement."


@dataclass(frozen=True)
class Item:
    """A candidate with the message that it comes from."""

    message: Message
    said: Said
    candidate: Candidate

    @property
    def span(self) -> Passage:
        return Passage(self.message.id, *self.candidate.span)


def carry_out(caller: Caller, planned: Sequence[tuple[Item, Arrival, Step]]) -> None:
    """Afterwards each step's subject is stored, or the step's outcome says that the store refused it."""
    creating = [(item, arrival, step) for item, arrival, step in planned if step.creates]
    drafts = prepare([_draft(*one) for one in creating], embed=False)
    prepared = [
        replace(draft, vectors=arrival.vectors)
        if isinstance(draft, Prepared) and draft.draft.content == item.candidate.content
        else draft
        for draft, (item, arrival, _) in zip(drafts, creating, strict=True)
    ]
    for (*_, step), written in zip(creating, create_memories(caller, prepared) if prepared else [], strict=True):
        if isinstance(written, TooMany):
            raise written  # it will pass, so the messages are left to be learned from later
        step.subject.stored = written.memory if isinstance(written, Written) else None
    for item, _, step in planned:
        if not (memory := step.subject.stored):
            step.outcome = Outcome.REFUSED
            continue
        if spans := _origins(step.borrows) if step.creates else [item.span]:
            add_spans(caller, memory.id, spans)
        settle(caller, step, memory)


def settle(caller: Caller, step: Step, memory: Memory) -> None:
    """Do to the other memories what the step says. `memory` is its subject, as stored."""
    for old in (one.stored for one in step.ends if one.stored):
        # By taking over a key, the new memory has superseded its holder already.
        if old.id != memory.id and not (step.creates and memory.key and memory.key == old.key):
            supersede_memory(caller, old.id, memory.id, REPLACED, at=step.at)
    if step.successor and step.successor.stored:
        supersede_memory(caller, memory.id, step.successor.stored.id, REPLACED, at=step.subject.valid_to)
    for other in step.clashes:
        if other.stored and other.stored.id != memory.id:
            ordered = (memory.id, other.stored.id) if other.stated_at <= step.at else (other.stored.id, memory.id)
            flag_contradiction(caller, *ordered)


def _draft(item: Item, arrival: Arrival, step: Step) -> Draft:
    message, candidate, subject = item.message, item.candidate, step.subject
    # An empty span withholds nothing, but erasing the question then erases the memory that holds its words.
    asked = [Passage(*item.said.asked_at, item.said.asked_at[1])] if candidate.answers and item.said.asked_at else []
    draft = Draft(
        owner=message.owner_id,
        content=subject.content,
        agent=message.agent_id,
        session_id=message.session.external_id,
        namespace=message.namespace,
        metadata=message.metadata | ({FIELD_KEY: candidate.profile_field} if candidate.profile_field else {}),
        entities=find_names(subject.content) if step.borrows else candidate.entities,
        memory_type=candidate.memory_type,
        kind=subject.kind,
        topic=subject.topic,
        change=arrival.known.change,
        importance=candidate.importance,
        confidence=candidate.confidence,
        speaker=subject.speaker,
        origin=Origin.EXTRACTED,
        status=Status.QUARANTINED if candidate.reason is Reason.INJECTION else Status.ACTIVE,
        event_at=candidate.event_time,
        valid_from=message.created_at,
        spans=[item.span, *asked],
        # The plan has looked for repeats, under the owner's lock and with regard to when each was said.
        dedupe=False,
    )
    predecessor = next((old.stored for old in step.ends if old.stored), None)
    return _inheriting(draft, predecessor, step) if predecessor and not step.successor else draft


def _inheriting(draft: Draft, old: Memory, step: Step) -> Draft:
    """A change takes the place of what it changes: its key, pin and weight, and its type unless that was a to-do."""
    is_in_its_place = step.borrows is not None
    is_in_its_place |= draft.memory_type == "event" and old.memory_type not in ("task", "general")
    is_in_its_place |= bool(
        draft.memory_type in BUILT_IN and named(ShapingPolicy.current().categories, old.memory_type)
    )
    # A new home stays in the profile, however it is put.
    is_of_its_kind = is_in_its_place or (old.kind, draft.kind, old.topic) == (Label.IDENTITY, Label.FACT, draft.topic)
    return replace(
        draft,
        metadata={name: old.metadata[name] for name in [FIELD_KEY] if name in old.metadata} | draft.metadata,
        pinned=old.pinned,
        importance=max(draft.importance, old.importance),
        memory_type=old.memory_type if is_in_its_place else draft.memory_type,
        kind=old.kind if is_of_its_kind and old.kind else draft.kind,
        key=old.key if old.status == Status.ACTIVE else "",
    )


def _origins(borrowed: Known | None) -> list[Passage]:
    """Empty spans in the messages whose words were taken over: they withhold nothing, but erasure follows them."""
    if not (borrowed and borrowed.stored):
        return []
    sources = Source.objects.filter(memory=borrowed.stored, message__isnull=False)
    return [Passage(message_id, start, start) for message_id, start in sources.values_list("message_id", "start")]
