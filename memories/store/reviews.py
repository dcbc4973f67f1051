"""Flagging a contradiction, and settling what is in the review queue."""

from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from audit.log import Log, audited
from memories.models import Memory, Review, Status
from memories.store.access import Caller, lock_memories
from memories.store.lifecycle import delete_memory, restore_memory
from memories.store.succession import supersede
from memories.store.versions import save_changes
from tenants.errors import Conflict, Invalid, NotFound

Kind, Outcome = Review.Kind, Review.Outcome
DOUBT = 0.6
OUTCOMES: dict[str, tuple[str, ...]] = {
    Kind.CONTRADICTION: (Outcome.KEEP, Outcome.KEEP_OTHER, Outcome.KEEP_BOTH),
    Kind.QUARANTINE: (Outcome.KEEP, Outcome.DELETE),
    Kind.REPORTED: (Outcome.KEEP, Outcome.DELETE),
}


def open_reviews() -> QuerySet[Review]:
    """What still needs a decision. A contradiction needs none once either side has stopped being current."""
    undecided = ~Q(kind=Kind.CONTRADICTION) | Q(memory__status=Status.ACTIVE, other__status=Status.ACTIVE)
    return Review.objects.filter(undecided, settled_at=None, memory__owner__erased_at=None)


def flag_contradiction(caller: Caller, later_id: UUID, earlier_id: UUID) -> Review:
    """Keep both, lower the confidence in each, and ask a person."""
    with audited(caller.actor) as log:
        pair = lock_memories(caller, [later_id, earlier_id])
        if len(pair) < 2 or pair[0].owner_id != pair[1].owner_id:
            raise NotFound("There is no such memory.")
        review, opened = Review.objects.get_or_create(kind=Kind.CONTRADICTION, memory_id=later_id, other_id=earlier_id)
        if opened:
            _scale_confidence(log, pair, DOUBT, "doubted")
            log.add("review.opened", review.id, pair[0].owner_id, kind=review.kind)
    return review


def settle_review(caller: Caller, review_id: UUID, outcome: str) -> Review:
    with audited(caller.actor) as log:
        review = Review.objects.filter(id=review_id).first()
        ids = [id for id in (review.memory_id, review.other_id) if id] if review else []
        memories = {memory.id: memory for memory in lock_memories(caller, ids)}
        if review is None or len(memories) < len(ids):
            raise NotFound("There is no such review.")
        if outcome not in OUTCOMES[review.kind]:
            raise Invalid(f"outcome: choose one of {', '.join(OUTCOMES[review.kind])}.")
        review.outcome, review.settled_at = outcome, timezone.now()
        if not open_reviews().filter(id=review.id).update(outcome=outcome, settled_at=review.settled_at):
            raise Conflict("This review has been settled already.", "review_settled")
        memory = memories[review.memory_id]
        if review.other_id:
            _settle_contradiction(log, memory, memories[review.other_id], outcome)
        elif outcome == Outcome.DELETE:
            delete_memory(caller, memory.id)
        elif review.kind == Kind.QUARANTINE:
            restore_memory(caller, memory.id)
        else:
            Memory.objects.filter(id=memory.id).update(wrong=0)
        log.add("review.settled", review.id, memory.owner_id, kind=review.kind, outcome=outcome, memory_id=memory.id)
    return review


def _settle_contradiction(log: Log, later: Memory, earlier: Memory, outcome: str) -> None:
    kept = [later, earlier]
    if outcome != Outcome.KEEP_BOTH:
        winner, loser = kept if outcome == Outcome.KEEP else reversed(kept)
        supersede(log, [loser], winner, winner.valid_from)
        kept = [winner]
    _scale_confidence(log, kept, 1 / DOUBT, "confirmed")


def _scale_confidence(log: Log, memories: list[Memory], factor: float, action: str) -> None:
    for memory in memories:
        memory.confidence = min(1.0, round(memory.confidence * factor, 3))
    save_changes(log, memories, ["confidence"], action)
