"""What extraction made of messages, read back from its decisions, so that the judge need not read them twice."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from uuid import UUID

from memories.conversations.extraction.by_judges import extract_candidates, kept
from memories.conversations.extraction.candidates import KEPT, Candidate, Reason, Said, dropped
from memories.conversations.extraction.reading import read
from memories.conversations.extraction.wording import worded
from memories.models.decisions import Decision
from memories.text.sentences import Span, split_sentences


def decided_candidates(messages: Mapping[UUID, Said]) -> dict[UUID, list[Candidate]]:
    """The judge reads only the messages that have no decisions of its own, such as those that a chat model mined."""
    decisions = Decision.objects.filter(message__in=messages).exclude(method=Decision.Method.MODEL)
    found: dict[UUID, list[Candidate]] = defaultdict(list)
    for message_id, start, end, reason in decisions.order_by("start").values_list("message", "start", "end", "reason"):
        found[message_id] += _candidates(messages[message_id], Span(start, end), Reason(reason))
    undecided = {message_id: said for message_id, said in messages.items() if message_id not in found}
    for (message_id, said), reading in zip(undecided.items(), read(list(undecided.values())), strict=True):
        found[message_id] = extract_candidates(said, reading)
    return found


def _candidates(said: Said, span: Span, reason: Reason) -> Iterator[Candidate]:
    """What has been hidden since is blank, and gives none."""
    text = span.of(said.text)
    if reason not in KEPT:
        parts = (Span(span.start + start, span.start + end) for start, end in split_sentences(text))
        yield from (dropped(said.text, part, reason) for part in parts)
    elif text.strip():
        before = said.text[max(span.start - 200, 0) : span.start]
        so_far = before[split_sentences(f"{before}…")[-1].start :]
        yield kept(worded(text.strip(), so_far), span, reason, said)
