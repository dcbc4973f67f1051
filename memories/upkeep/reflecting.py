"""Reflects across sessions: a theme that keeps coming up becomes a memory that cites where it did."""

from collections.abc import Sequence
from datetime import timedelta

from memories.models import AccessScope, Memory, Origin, Status
from memories.models.entity import Mention
from memories.models.index import Posting
from memories.models.upkeep import Step
from memories.providers.prompts.upkeep import Insight, reflect_prompt
from memories.store.access import SYSTEM
from memories.store.create import create_memory
from memories.store.drafts import Prepared
from memories.store.traits import hash64
from memories.text.entities import Kind, name_key
from memories.text.tokens import normalise, terms
from memories.text.topics import is_chinese, themes_of
from memories.upkeep.derived import dated, day_of, derive, place_of, rewrite, vetted
from memories.upkeep.round import Round, require_unchanged
from memories.upkeep.schedule import is_raw
from tenants.errors import Refusal

SESSIONS = 3
MOST_EVIDENCE = 12
MAX_READ = 200
LONGEST_NOTE = 600
REFRESH_AFTER = timedelta(days=30)


def reflect(round_: Round, memories: Sequence[Memory]) -> None:
    """Only on private memories: what one member keeps telling a team is not the team's habit."""
    stated = {each.id: each for each in memories if each.access_scope == AccessScope.PRIVATE and _can_show(each)}
    themes = {(place_of(each), theme): (each, theme) for each in stated.values() for theme in themes_of(each.content)}
    for mention in Mention.objects.filter(memory__in=stated).exclude(kind=Kind.THING):
        memory = stated[mention.memory_id]
        if mention.key != name_key(memory.speaker):
            themes[place_of(memory), mention.key] = memory, mention.name
    if not themes:
        return
    made = Memory.objects.filter(made_by__owner=memories[0].owner_id, made_by__kind=Step.Kind.REFLECT)
    # One that was retired for want of evidence is still stale, and may be written anew.
    made = made.exclude(status=Status.DELETED, stale=True)
    known = {(place_of(each), name_key(theme_of(each))): each for each in made}
    for identity, (memory, theme) in themes.items():
        earlier = known.get(identity)
        if earlier is None or _is_outdated(round_, earlier):
            _reflect_on(round_, theme, _evidence(memory, theme), earlier)


def theme_of(reflection: Memory) -> str:
    return str(reflection.metadata.get("theme", ""))


def compose(round_: Round, theme: str, memories: Sequence[Memory]) -> tuple[list[Memory], Prepared | Refusal] | None:
    """The evidence, one memory from each session, and the reflection that it bears out. None with too few sessions."""
    bearing = [each for each in memories if _can_show(each) and name_key(theme) and _bears_on(each, theme)]
    by_session = {each.session_id or day_of(each): each for each in sorted(bearing, key=lambda each: each.valid_from)}
    evidence = sorted(by_session.values(), key=day_of)[-MOST_EVIDENCE:]
    if len(evidence) < SESSIONS:
        return None
    notes = [dated(memory) for memory in evidence]
    answer = round_.ask(reflect_prompt(theme, notes), Insight)
    is_borne_out = answer is not None and len(set(answer.evidence) & set(range(1, len(notes) + 1))) >= SESSIONS
    insight = vetted(answer.insight, notes) if answer and is_borne_out else ""
    # All that the model was shown is cited, since any of it may have shaped the wording.
    return evidence, derive(evidence, insight or _counted(theme, evidence), "reflection", theme=theme)


def _reflect_on(round_: Round, theme: str, memories: list[Memory], earlier: Memory | None) -> None:
    if earlier and not any(memory.created_at > earlier.updated_at for memory in memories):
        return
    reflection = compose(round_, theme, memories)
    if reflection is None:
        return
    evidence, prepared = reflection
    with round_.attempt() as log:
        require_unchanged([*evidence, *filter(None, [earlier])])
        if earlier:
            rewrite(log, earlier, evidence, prepared)
        else:
            round_.record(log, Step.Kind.REFLECT, evidence, create_memory(SYSTEM, prepared).memory)
        round_.counts["reflections"] += 1


def _is_outdated(round_: Round, reflection: Memory) -> bool:
    """One that somebody archived, deleted, pinned or reworded is left as it is."""
    if reflection.status != Status.ACTIVE or reflection.pinned or round_.now - reflection.updated_at < REFRESH_AFTER:
        return False
    return not reflection.versions.filter(action="updated").exists()


def _can_show(memory: Memory) -> bool:
    return memory.status in (Status.ACTIVE, Status.ARCHIVED) and is_raw(memory) and len(memory.content) <= LONGEST_NOTE


def _bears_on(memory: Memory, theme: str) -> bool:
    return theme in themes_of(memory.content) or (not themes_of(theme) and name_key(theme) in normalise(memory.content))


def _evidence(memory: Memory, theme: str) -> list[Memory]:
    term = max(terms(name_key(theme)), key=len, default="")
    postings = Posting.objects.filter(term=hash64(term), audience_id=memory.audience_id).order_by("-entry_id")
    found = Memory.objects.filter(entry__in=postings.values("entry_id")[:MAX_READ], status=Status.ACTIVE)
    return [each for each in found.exclude(origin=Origin.DERIVED) if place_of(each) == place_of(memory)]


def _counted(theme: str, evidence: list[Memory]) -> str:
    """It quotes nothing, so it can't repeat what is corrected later."""
    first, count = day_of(evidence[0]), len(evidence)
    if is_chinese(evidence[-1].content):
        return f"反复出现的话题：{theme}。自{first}以来，至少在{count}次对话中提到。"
    return f"A recurring theme: {theme}. It came up in at least {count} conversations since {first}."
