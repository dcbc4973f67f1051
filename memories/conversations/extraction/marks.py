"""Carries out what a chat model marked: requests to forget, and passages that may not be kept."""

from collections.abc import Sequence

from audit.actor import Actor
from audit.log import Log
from memories.conversations.extraction.candidates import Reason
from memories.conversations.extraction.writing import Item
from memories.conversations.forgetting import wording
from memories.conversations.forgetting.action import forget
from memories.conversations.forgetting.targets import Reach, Targets
from memories.models import Subject
from memories.models.withdrawal import HiddenPassage
from memories.store.access import Caller
from memories.text.folding import fold
from memories.visibility import passages


def obey_marks(actor: Actor, log: Log, items: Sequence[Item]) -> None:
    """Inside the transaction that records the batch, with the owner locked."""
    for item in items:
        if item.candidate.reason is Reason.WITHHELD:
            targets = Targets()
            targets.add(item.message, [item.candidate.span])
            forget(Reach(Caller(actor), item.message.owner), targets)
        elif item.candidate.reason is Reason.FORGET and item.candidate.link:
            _forget(actor, log, item)


def _forget(actor: Actor, log: Log, item: Item) -> None:
    message, request = item.message, item.candidate
    if request.link is None or wording.ASKS_TO_KEEP.search(fold(request.content)):
        return
    speaker = Actor("person", str(message.owner_id)) if message.owner.kind == Subject.Kind.USER else actor
    reach = Reach(Caller(speaker), message.owner, message)
    meant = reach.memories().filter(id__in=request.link.memory_ids).values_list("id", flat=True)
    forget(reach, Targets(memory_ids=set(meant)))
    passages.hide(log, [passages.passage_of(message, request.span, HiddenPassage.Kind.REQUEST, None)])
