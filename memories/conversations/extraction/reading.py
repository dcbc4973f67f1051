"""Gives messages to the sentence judge: what may be read of each, and the line that came before it."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import timedelta, timezone
from uuid import UUID

from django.db.models import Q

from memories.conversations.extraction.candidates import MAX_CHARACTERS, Said
from memories.models import Message
from memories.providers.judges import Reading, Utterance, read_utterances
from memories.text.injection import find_injections
from memories.text.sentences import Span, split_sentences
from memories.visibility.rule import blanked, taken_back

PREVIOUS_CHARACTERS = 300
# A speaker's own last line frames a short message that follows it soon, as "Translate this:" does.
SOON, SHORT = timedelta(hours=1), 200
# With this many lines that a machine wrote, a message holds a log or a table.
MACHINE_LINES = 5
# Nobody types this many lines into a chat, so they are pasted, whatever their shape.
PASTED_LINES = 100
# Nor this many that open with the same few characters, as a program's output does.
ALIKE_LINES, OPENING = 20, 8

_CODE = re.compile(r"```.*?(?:```|\Z)|^>[^\n]*", re.DOTALL | re.MULTILINE)
_LINE = re.compile(r"[^\n]+")
_LOGGED = re.compile(
    r"""\W{0,4}(?:\S{1,16}[ T:]){0,5}?\W?\d\d:\d\d:\d\d|\W{0,4}(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\b"""
    r"""|\s{1,16}(?:at [\w.$<>]+ ?\(|File ")|\s{0,16}\{\""""
)
# Not after a time, an id or a speaker's name, which open the lines of a history or of someone else's chat.
_OF_ONESELF = re.compile(r"(?:\d{1,3}[.)、])?[^\d:：\[【<|]{0,200}?(?:(?<!\S)(?:[Ii]|[Mm]y)[ '’]|我)")
_FIGURE = re.compile(r"[0-9a-f]*\d[0-9a-f]*")


def read_messages(messages: Sequence[Message]) -> dict[UUID, Reading]:
    """The judge's reading of each of the users' messages among these. Call it outside any transaction."""
    own = [message for message in messages if message.role == "user"]
    return dict(zip((message.id for message in own), read(as_said(own)), strict=True))


def read(said: Sequence[Said]) -> list[Reading]:
    """Only users' words are read. Any other reading is empty."""
    readings = iter(
        read_utterances([Utterance(readable(one.text), one.previous) for one in said if one.role == "user"])
    )
    return [next(readings) if one.role == "user" else Reading([]) for one in said]


def as_said(messages: Sequence[Message]) -> list[Said]:
    before = _messages_before(messages)
    hidden = taken_back({message.id for message in [*messages, *before.values()]})
    said = []
    for message in messages:
        local = message.created_at.astimezone(timezone(timedelta(minutes=message.utc_offset)))
        one = (message.role, message.name, blanked(message.text, hidden.get(message.id, ())), local)
        last = before.get(message.id)
        said.append(Said(*one, *_lead_in(message, last, hidden.get(last.id, ()))) if last else Said(*one))
    return said


def readable(text: str) -> str:
    """The text with all that is not the speaker's own prose made blank: code, quoted replies, logs and injections."""
    cut = len(text) > MAX_CHARACTERS
    text = _CODE.sub(lambda code: "\n" * len(code[0]), blanked(text, find_injections(text)))
    text = blanked(text[:MAX_CHARACTERS], _pasted(text))
    lines = [(Span(*line.span()), line[0][:120]) for line in _LINE.finditer(text)]
    if len(lines) < MACHINE_LINES:
        return text
    shapes = Counter(_FIGURE.sub("0", line) for _, line in lines)
    machine = [span for span, line in lines if _LOGGED.match(line) or shapes[_FIGURE.sub("0", line)] >= MACHINE_LINES]
    if len(machine) < MACHINE_LINES:
        return text
    # A line that the limit has cut short no longer looks like its fellows.
    return blanked(text, [*machine, lines[-1][0]] if cut else machine)


def _pasted(text: str) -> list[Span]:
    """Of very many lines, the speaker's own are the first, the last, and those that speak of the speaker."""
    lines = [line for line in _LINE.finditer(text) if line[0].strip()]
    openings = Counter(line[0].lstrip()[:OPENING] for line in lines)
    pasted = [line for line in lines if openings[line[0].lstrip()[:OPENING]] >= ALIKE_LINES]
    pasted += lines[1:-1] if len(lines) >= PASTED_LINES else []
    spans = {Span(*line.span()) for line in pasted if line.start() < MAX_CHARACTERS and not _OF_ONESELF.match(line[0])}
    return sorted(spans)


def _messages_before(messages: Sequence[Message]) -> dict[UUID, Message]:
    """A line that was said in another namespace, or to another agent, is no part of the same exchange."""
    following = {(one.session_id, one.position - 1): one for one in messages if one.role == "user" and one.position > 1}
    if not following:
        return {}
    places = Q(session__in={session for session, _ in following}, position__in={place for _, place in following})
    earlier = Message.objects.filter(places, role__in=["user", "assistant"], extract=True).defer("payload")
    pairs = ((following.get((one.session_id, one.position)), one) for one in earlier)
    return {new.id: old for new, old in pairs if new and (new.namespace, new.agent_id) == (old.namespace, old.agent_id)}


def _lead_in(message: Message, last: Message, hidden: Sequence[Span]) -> tuple[str, str, tuple[UUID, int] | None]:
    """The previous line, the question that it ends with, and where that was asked."""
    text = blanked(last.text, hidden).rstrip()
    start = max(len(text) - PREVIOUS_CHARACTERS, 0)
    tail = blanked(text[start:], find_injections(text[start:]))
    if (last.role, last.name) == (message.role, message.name):
        is_near = abs(message.created_at - last.created_at) <= SOON and len(message.text) <= SHORT
        return tail.strip() * is_near, "", None
    asked = split_sentences(tail)[-1] if tail.endswith(("?", "？")) else None
    question = asked.of(tail) if asked else ""
    return tail.strip() if last.role == "assistant" else question, question, asked and (last.id, start + asked.start)
