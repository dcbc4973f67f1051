"""Has a chat model roll its earlier entries and the new turns into new entries, each citing what it rests on."""

from collections.abc import Mapping, Sequence
from uuid import UUID

from memories.conversations.extraction.candidates import Said
from memories.conversations.summary.entries import SECTIONS, SummaryEntry, Withheld
from memories.models.passage import Passage
from memories.providers.chat import ChatModel
from memories.providers.prompts.summary import SessionSummary, summary_prompt
from memories.text.injection import find_injections
from memories.text.token_count import trim_to_tokens

LONGEST_TURN = 1500
LONGEST_ENTRY = 150
ENTRIES_PER_SECTION = 25


def rewrite_entries(
    model: ChatModel, earlier: Sequence[SummaryEntry], messages: Mapping[UUID, Said], withheld: Withheld
) -> list[SummaryEntry]:
    """The model's new entries, which replace `earlier`. It is never shown withheld text."""
    origins = {f"s{number}": entry.origins for number, entry in enumerate(earlier, 1)}
    summary = [{"id": label, "section": e.section, "text": e.line} for label, e in zip(origins, earlier, strict=True)]
    said_by = {f"s{number}": entry.speaker for number, entry in enumerate(earlier, 1)}
    said_by |= {f"t{number}": said.name for number, said in enumerate(messages.values(), 1)}
    turns = []
    for number, (message_id, said) in enumerate(messages.items(), 1):
        origins[f"t{number}"] = shown = _shown_parts(message_id, said, withheld)
        text = trim_to_tokens(" … ".join(said.text[part.start : part.end] for part in shown), LONGEST_TURN)
        turns.append({"id": f"t{number}", "from": said.name or said.role, "on": f"{said.at:%F}", "text": text})
    answer = model.ask(summary_prompt(summary, turns, model.instructions), SessionSummary)
    entries = []
    for section in SECTIONS:
        for line in getattr(answer, section)[:ENTRIES_PER_SECTION]:
            text = " ".join(trim_to_tokens(line.text.replace("\x00", ""), LONGEST_ENTRY).split())
            cited = tuple(dict.fromkeys(origin for label in line.sources for origin in origins.get(label, ())))
            # An entry that cites nothing could never be taken back when its source is corrected.
            if text and cited and not find_injections(text):
                speakers = {said_by.get(label, "") for label in line.sources}
                speaker = speakers.pop() if len(speakers) == 1 else ""
                text = text.removeprefix(f"{speaker}: ")
                entries.append(SummaryEntry(section, text, cited, importance=0.7, by_model=True, speaker=speaker))
    return entries


def _shown_parts(message_id: UUID, said: Said, withheld: Withheld) -> tuple[Passage, ...]:
    parts, position = [], 0
    for start, end in [*sorted(withheld.get(message_id, ())), (len(said.text), len(said.text))]:
        if start > position:
            parts.append(Passage(message_id, position, start))
        position = max(position, end)
    return tuple(parts)
