"""Recall loads its winners in SQL of its own, which must agree with the querysets that state the rules."""

from datetime import timedelta
from itertools import product

from django.utils import timezone

from memories.models import Memory, Message, Source, Status, Subject
from memories.models.withdrawal import HiddenPassage, Withdrawal
from memories.visibility.rule import MAY_HIDE, hidden_spans
from tenants.sql import run_sql


def memories_in_every_state(owner):
    now = timezone.now()
    past, future = now - timedelta(days=2), now + timedelta(days=2)
    names = ("status", "stale", "valid_from", "valid_to", "expires_at")
    states = product(Status.values, (False, True), (past, future), (None, past, future), (None, past, future))
    made = [Memory(owner=owner, audience=owner, **dict(zip(names, state, strict=True))) for state in states]
    return Memory.objects.bulk_create(made), [None, *(now + timedelta(days=days) for days in (-3, -1, 3))]


def test_a_memory_has_a_reason_exactly_when_it_is_not_current(in_acme):
    memories, times = memories_in_every_state(Subject.objects.create(kind="user", external_id="alice"))
    for as_of in times:
        reasonless = {memory.id for memory in memories if not memory.why_not_current(timezone.now(), as_of)}
        assert reasonless == set(Memory.objects.current(as_of).values_list("id", flat=True))
    lasting = {memory.id for memory in memories if memory.current_until and memory.current_until > timezone.now()}
    assert lasting == set(Memory.objects.current().values_list("id", flat=True))


def test_the_quick_check_passes_no_message_that_has_something_hidden(talk, in_acme):
    talk.say("Hello", extract=False)
    first = Message.objects.get()
    owner, (memories, times) = first.owner, memories_in_every_state(first.owner)
    same = {"session": first.session, "owner": owner, "payload": {}, "text": "Some words"}
    *said, orphaned, corrected, covered, _ = Message.objects.bulk_create(
        Message(position=10 + number, role="assistant", **same) for number in range(len(memories) + 4)
    )
    links = [{"message": message, "memory": memory} for message, memory in zip(said, memories, strict=True)]
    links += [{"message": orphaned}, {"message": corrected, "memory": memories[0], "corrected": True}]
    Source.objects.bulk_create(Source(owner=owner, end=4, **link) for link in links)
    HiddenPassage.objects.create(owner=owner, message=covered, start=0, end=4, kind="echo")

    for untraced in (False, True):
        if untraced:
            Withdrawal.objects.create(owner=owner, cause="deleted")
        may_hide = dict(run_sql(f"SELECT id, {MAY_HIDE} FROM memories_message message"))
        assert not may_hide[first.id]
        for as_of in times:
            hidden = hidden_spans(may_hide, as_of)
            assert {orphaned.id, corrected.id, covered.id} <= set(hidden) and all(map(may_hide.get, hidden))
