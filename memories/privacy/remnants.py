"""The echoes of text that is being erased. They are found while the text is still there to compare with."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from uuid import UUID

from django.db.models import F
from django.utils import timezone

from audit.actor import Actor
from audit.log import Log, audited
from memories.models import AccessScope, Memory, Message, Origin, Session, Source
from memories.models.passage import Passage
from memories.models.withdrawal import HiddenPassage, Withdrawal
from memories.privacy.copies import Copy, copies_in, rewrite_copies
from memories.privacy.spans import Cut, Finder, Shift
from memories.store.subjects import lock_subjects
from memories.text.key_words import is_code, key_words, spans_of_words
from memories.text.sentences import merged
from memories.visibility import passages
from memories.visibility.clues import Clues
from memories.visibility.search import Found, Reader, Statement, clues_of, search_stored
from memories.visibility.tracing import add_passages, drop_model_entries

# A longer value has all of a statement's words by chance.
LONGEST_NOTE = 500


@dataclass(frozen=True)
class Remnants:
    statement: Statement
    clues: Clues
    found: list[Found]

    @classmethod
    def of(cls, statement: Statement, reader: Reader) -> "Remnants":
        clues = clues_of(statement, reader)
        return cls(statement, clues, search_stored(statement, clues, reader))

    def in_replies(self) -> "Remnants":
        return replace(self, found=[one for one in self.found if one.message.role != "user"])

    def certain(self) -> Iterator[Passage]:
        return (Passage(message.id, *span) for message, echo in self.found for span in echo.certain)


def remnants_of(memory_ids: Collection[UUID]) -> list[Remnants]:
    """Of every wording that these memories have had. Outside a transaction, meaning is compared as well as words."""
    reader, found = Reader(), []
    for memory in Memory.objects.filter(id__in=memory_ids).exclude(origin__in=[Origin.SUMMARY, Origin.DERIVED]):
        wordings = dict.fromkeys([memory.content, *memory.versions.values_list("content", flat=True)])
        shared = memory.access_scope != AccessScope.PRIVATE
        statement = Statement(
            memory.owner_id, list(wordings), memory_id=memory.id, shared=shared, began=memory.created_at
        )
        add_passages(statement, Source.objects.filter(memory=memory, end__gt=F("start")))
        found.append(Remnants.of(statement, reader))
    return found


def are_current(remnants: Sequence[Remnants]) -> bool:
    """With the owners locked: whether no message has changed or arrived since they were found."""
    if not remnants:
        return True
    owners, since = {one.statement.owner_id for one in remnants}, min(one.statement.ended for one in remnants)
    arrived = Message.objects.filter(owner__in=owners, received_at__gte=since).exists()
    return not arrived and passages.still_as_read([found for one in remnants for found in one.found])


def hide_remnants(log: Log, remnants: Remnants, *, watch: bool, cut: bool = False) -> Withdrawal:
    """Before anything is cut. With `watch`, later echoes are looked for too, for as long as clues are kept.

    What is certain but not `cut` is hidden as an echo. Around a cut, the rest of the sentence is doubtful.
    """
    statement, clues = remnants.statement, remnants.clues
    withdrawal = Withdrawal.objects.create(
        owner_id=statement.owner_id,
        cause=Withdrawal.Cause.ERASED,
        traced_at=timezone.now(),
        clues=clues.packed() if watch and clues.statements else None,
    )
    if statement.memory_id:
        former = Withdrawal.objects.filter(memory=statement.memory_id)
        HiddenPassage.objects.filter(withdrawal__in=former).update(withdrawal=withdrawal)
        former.delete()
    found = [Found(message, replace(echo, certain=())) for message, echo in remnants.found] if cut else remnants.found
    said = passages.said_passages(withdrawal, statement.said) if cut and statement.memory_id else []
    passages.hide(log, [*said, *passages.echo_passages(withdrawal, found)])
    drop_model_entries(statement, clues, {one.message_id for one in statement.said} | {one.message.id for one in found})
    if cut:
        withdrawal.passages.filter(kind=HiddenPassage.Kind.ECHO).update(kind=HiddenPassage.Kind.DOUBTFUL)
    return withdrawal


def cut_from_notes(log: Log, remnants: Sequence[Remnants]) -> None:
    """In the sessions that said it: cut its words from tool arguments and working state that have its code, or all."""
    for statement in (one.statement for one in remnants):
        find = _notes_finder([words for text in statement.texts if (words := key_words(text))])
        said_in = Message.objects.filter(id__in=[one.message_id for one in statement.said]).values("session")
        calls = Message.objects.filter(session__in=said_in, role="assistant")
        in_calls = copies_in(calls, partial(_in_arguments, find), ["payload"])
        rewrite_copies(log, [*in_calls, *copies_in(Session.objects.filter(id__in=said_in), find, ["state"])], find)


def _in_arguments(find: Finder, text: str, label: str) -> Sequence[Cut]:
    return find(text, "") if label == "arguments" else []


def _notes_finder(wordings: Sequence[set[str]]) -> Finder:
    def find(text: str, label: str) -> list[Cut]:
        held = key_words(f"{label.replace('_', ' ')} {text}") if len(text) <= LONGEST_NOTE else set()
        whole = [words for words in wordings if words <= held and not all(map(str.isdecimal, words))]
        sought = set().union(*whole, (word for words in wordings for word in words & held if is_code(word)))
        return [Cut(*span) for span in merged(spans_of_words(text, sought.__contains__))]

    return find


def hide_paraphrases(actor: Actor, owner_id: UUID, text: str, copies: Sequence[Copy]) -> list[HiddenPassage]:
    """After a redaction has cut the very words: hide where the assistant may have said the same in others."""
    cut_from = [copy for copy in copies if copy.model is Message and copy.field == "text"]
    said = [
        Passage(copy.row_id, *Shift(copy.hits[0].cuts).span(cut.start, cut.end))
        for copy in cut_from
        for cut in copy.hits[0].cuts
    ]
    statement = Statement(owner_id, [text], said)
    remnants = Remnants.of(statement, Reader()).in_replies() if copies else None
    with audited(actor) as log:
        if remnants is None or owner_id not in lock_subjects([owner_id]):
            return []
        remnants = remnants if are_current([remnants]) else Remnants.of(statement, Reader()).in_replies()
        return doubtful([hide_remnants(log, remnants, watch=True, cut=True)])


def doubtful(withdrawals: Collection[Withdrawal]) -> list[HiddenPassage]:
    """What is hidden and still stored, for staff to cut or release."""
    left = HiddenPassage.objects.filter(withdrawal__in=withdrawals, kind=HiddenPassage.Kind.DOUBTFUL, released=False)
    return list(left.order_by("message__created_at", "message__position", "start"))
