"""Finds where the assistant repeated a fact ("Noted: 80k"), so that those words are withheld once it is replaced."""

from memories.conversations.extraction.claims import Claim, Clause
from memories.models import Memory, Message
from memories.store.drafts import Span
from memories.text.sentences import split_clauses

MAX_TURNS = 30
MAX_CHARACTERS = 4_000


def restatements(memory: Memory, old: Clause, replacing: Message) -> list[Span]:
    """The assistant's clauses that repeat `old`, from the session in which it was first said until it was replaced."""
    origin = Message.objects.filter(uses__memory=memory, role="user").order_by("created_at", "position").first()
    if origin is None:
        return []
    turns = Message.objects.filter(session=origin.session_id, role="assistant", position__gt=origin.position)
    if replacing.session_id == origin.session_id and replacing.position > origin.position:
        turns = turns.filter(position__lt=replacing.position)
    spans = []
    for turn in turns.only("text", "position").order_by("position")[:MAX_TURNS]:
        text = turn.text[:MAX_CHARACTERS]
        for span in split_clauses(text):
            clauses = Claim(span.of(text)).clauses
            if any(_repeats(clause, old, at_once=turn.position == origin.position + 1) for clause in clauses):
                spans.append(Span(turn.id, *span))
    return spans


def _repeats(clause: Clause, old: Clause, *, at_once: bool) -> bool:
    if clause.negated != old.negated:
        return False
    if old.slots:
        return at_once and any(slot.value.meaning in clause.text for slot in old.slots)
    if old.values:
        same_value = {value.meaning for value in old.values} & {value.meaning for value in clause.figures}
        return bool(same_value and (at_once or old.frame & clause.frame))
    return bool(old.frame) and old.frame <= clause.frame and (at_once or bool(clause.stances & old.stances))
