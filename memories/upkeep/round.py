"""What the steps of one slice of upkeep share: the policy, the time, the chat model and the counts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import TypeVar

from django.utils import timezone
from pydantic import BaseModel

from audit.log import Log, audited
from memories.models import Memory
from memories.models.upkeep import Step, StepMemory
from memories.providers.chat import ChatError, ChatModel, get_chat_model
from memories.store.access import SYSTEM, lock_memories
from memories.upkeep.policy import UpkeepPolicy
from memories.upkeep.schedule import schedule
from memories.upkeep.strength import strength
from tenants.errors import Conflict, Refusal

Answer = TypeVar("Answer", bound=BaseModel)


@dataclass
class Round:
    policy: UpkeepPolicy = field(default_factory=UpkeepPolicy.current)
    now: datetime = field(default_factory=lambda: timezone.now())
    model: ChatModel | None = field(default_factory=get_chat_model)
    counts: Counter[str] = field(default_factory=Counter)

    def strength(self, memory: Memory) -> float:
        return strength(memory, self.policy, self.now)

    def ask(self, prompt: list[dict[str, str]], schema: type[Answer]) -> Answer | None:
        """None with no model. After one failure the rules do the rest of this slice's work."""
        if self.model is None:
            return None
        try:
            return self.model.ask(prompt, schema)
        except ChatError:
            self.model = None
            self.counts["model_errors"] += 1
            return None

    @contextmanager
    def attempt(self) -> Iterator[Log]:
        """One step's transaction. If the store refuses it, or its memories have changed, the step is left out."""
        try:
            with audited(SYSTEM.actor) as log:
                yield log
        except Refusal:
            self.counts["skipped"] += 1

    def record(self, log: Log, kind: str, memories: Sequence[Memory], result: Memory | None = None) -> None:
        """Keep a step for the console and for undoing. `memories` are as the step left them."""
        if not memories:
            return
        is_derived = kind in (Step.Kind.DISTIL, Step.Kind.REFLECT)
        step = Step.objects.create(
            kind=kind, owner_id=memories[0].owner_id, result=result, sources=len(memories) if is_derived else 0
        )
        StepMemory.objects.bulk_create(StepMemory(step=step, memory=each, version=each.version) for each in memories)
        log.add(f"upkeep.{kind}", step.id, step.owner_id, memories=len(memories), result=result and result.id)
        if kind != Step.Kind.REFLECT:
            schedule(memories, self.policy, self.now)
        if result and is_derived:
            schedule([result], self.policy, self.now)


def unchanged(memories: Sequence[Memory]) -> list[Memory]:
    """Inside a transaction: lock these memories, and return those that are still as they were read."""
    read = {memory.id: _state(memory) for memory in memories}
    return [memory for memory in lock_memories(SYSTEM, list(read)) if _state(memory) == read[memory.id]]


def require_unchanged(memories: Sequence[Memory]) -> None:
    if len(unchanged(memories)) < len(memories):
        raise Conflict("A memory changed while upkeep was reading it.", "changed")


def _state(memory: Memory) -> tuple[object, ...]:
    # Redaction and a merge of users change a memory in place.
    return memory.version, memory.content, memory.owner_id, memory.reinforced_at, memory.wrong
