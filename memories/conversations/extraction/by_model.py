"""Extraction by a chat model: which messages are worth a call, and the call itself."""

import re
from collections.abc import Sequence
from dataclasses import replace

from memories.conversations.extraction.candidates import MAX_CHARACTERS, MAX_KEPT, Candidate, Reason, Said, dropped
from memories.conversations.extraction.known import Known
from memories.conversations.extraction.model_reply import MAX_CONTENT, Reply
from memories.providers.chat import ChatError, ChatModel
from memories.providers.judges import Label, Reading
from memories.providers.prompts.extraction import extraction_prompt
from memories.providers.prompts.shaping import with_shapes
from memories.shaping.policy import ShapingPolicy
from memories.text.sentences import Span
from memories.visibility.meaning import Meaning
from memories.visibility.rule import blanked

MAX_SHOWN = 40
# Below this chance of a fact or a request to forget in any clause, the judge is sure that a message holds nothing.
WORTH_A_CALL = 0.05
SMALL_TALK = 0.9

_LIMITS = {"user": MAX_CHARACTERS, "assistant": 2_000}
_NEVER_SENT = (Reason.INJECTION, Reason.OFF_RECORD)
_BLANKS = re.compile(r"\n{3,}")

Found = list[list[Candidate]]
"""Each message's candidates."""


def read_limit(model: ChatModel | None, role: str) -> int:
    """How many of a message's characters go into a prompt. Instructions may forbid what anyone said, a tool too."""
    return MAX_CHARACTERS if model and model.instructions else _LIMITS.get(role, 0)


def to_send(model: ChatModel, said: Sequence[Said], readings: Sequence[Reading], judged: Found) -> list[Said]:
    """The messages, each blank where the model need not read it. If the judge is sure of them all, all are blank."""
    wanted = [_is_wanted(model, *each) for each in zip(said, readings, judged, strict=True)]
    sent = []
    for one, own, reading, is_wanted in zip(said, judged, readings, wanted, strict=True):
        # Once there is a call, a user's other lines add little to its cost.
        rides_along = any(wanted) and one.role == "user" and not _is_small_talk(reading)
        text = blanked(one.text, [held.span for held in own if held.reason in _NEVER_SENT])
        sent.append(replace(one, text=text[: read_limit(model, one.role)] if is_wanted or rides_along else ""))
    return sent


def _is_wanted(model: ChatModel, said: Said, reading: Reading, judged: list[Candidate]) -> bool:
    if any(one.kept for one in judged):
        return True
    if model.instructions:
        # They may forbid, or ask for, what the judge takes no notice of.
        return said.role != "user" or not _is_small_talk(reading)
    if said.role == "user" and not ShapingPolicy.current().is_empty:
        return not _is_small_talk(reading)
    verdicts = [reading.of(span) for span, _ in reading.clauses]
    doubts = (one.lasting + one.chances[Label.FORGET] + one.chances[Label.OFF_RECORD] for one in verdicts)
    return any(doubt >= WORTH_A_CALL for doubt in doubts)


def _is_small_talk(reading: Reading) -> bool:
    chances = [reading.of(span).chances[Label.SMALL_TALK] for span, _ in reading.clauses]
    return bool(chances) and min(chances) >= SMALL_TALK


def propose(model: ChatModel, sent: Sequence[Said], judged: Found, known: Sequence[Known]) -> Found:
    """A message that was not sent keeps what the judge made of it."""
    try:
        reply = _ask(model, sent, known)
    except ChatError as error:
        # A known memory may be what the filter stops, or what fills the context.
        if not (error.of_prompt and known and len(sent) == 1):
            raise
        reply = _ask(model, sent, [])
    found = [
        [one for one in own if one.reason in _NEVER_SENT or not said.text.strip()]
        for said, own in zip(sent, judged, strict=True)
    ]
    for position, candidate in reply.candidates(may_hide=bool(model.instructions)):
        found[position].append(candidate)
    return [
        sorted(own, key=lambda one: one.span) or [dropped(said.text, Span(0, len(said.text)), Reason.NOT_CHOSEN)]
        for said, own in zip(sent, found, strict=True)
    ]


def _ask(model: ChatModel, sent: Sequence[Said], known: Sequence[Known]) -> Reply:
    shown = {f"k{number}": one for number, one in enumerate(known, 1)}
    memories = [_item(id=key, speaker=one.speaker, text=one.content[:MAX_CONTENT]) for key, one in shown.items()]
    messages = [
        _item(id=f"m{number}", speaker=_speaker(one), asked=one.question, text=_BLANKS.sub("\n", one.text).strip())
        for number, one in enumerate(sent, 1)
        if one.text.strip()
    ]
    prompt, own = extraction_prompt(memories, messages, model.instructions), ShapingPolicy.current()
    shapes = own.model_dump(exclude_defaults=True)
    answer = model.ask(*with_shapes(prompt, shapes.get("categories", ()), shapes.get("profile_fields", ())))
    read = "\n".join(text for item in [*memories, *messages] for name, text in item.items() if name != "id")
    return Reply(answer.memories[: MAX_KEPT * len(sent)], list(sent), shown, read, Meaning(), own)


def _item(**fields: str) -> dict[str, str]:
    return {name: value for name, value in fields.items() if value}


def _speaker(said: Said) -> str:
    return said.name if said.role == "user" else f"{said.role} {said.name}".strip()
