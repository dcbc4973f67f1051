"""Which skills bear on a query, by their name, description and trigger."""

import re
from collections.abc import Sequence
from uuid import UUID

import numpy as np

from memories.knowledge.skill_draft import as_text
from memories.models.know_how import Skill
from memories.providers.embedder import EmbedderUnavailable, get_embedder
from memories.store.policy import screen
from memories.text.tokens import is_unspaced, terms

MAX_QUERY = 2000
EMBEDDED_PER_CALL = 20
# The cosine that is enough with no word in common, with one, and with more.
ENOUGH = (0.5, 0.35, 0.3)
# With no embedder, the share of the query's words that the skill must have.
COVERED = 0.3
# Words that any trigger might use, whatever it is for.
_EMPTY = frozenset(
    terms("use user ask want need help please skill request mention get make 用户 使用 需要 询问 帮我 一下 请求 如何")
)


def matching_skills(skills: Sequence[Skill], query: str) -> list[Skill]:
    """Best first. Among equals, the one that has worked more often leads."""
    asked = _words(query[:MAX_QUERY])
    cosines = _cosines(skills, query[:MAX_QUERY]) if skills and query.strip() else {}
    scores = {skill: _score(skill, asked, cosines.get(skill.id)) for skill in skills}
    return sorted(filter(scores.get, skills), key=lambda skill: -scores[skill] * (1 + _success_rate(skill)))


def _score(skill: Skill, asked: set[str], cosine: float | None) -> float:
    shared = len(asked & _words(_purpose(skill)))
    covered = shared / max(len(asked), 1)
    is_called_for = any(phrase and phrase <= asked for phrase in map(_words, _phrases(skill)))
    is_alike = covered >= COVERED if cosine is None else cosine >= ENOUGH[min(shared, 2)]
    return is_called_for + covered + max(cosine or 0, 0) if is_called_for or is_alike else 0


def _success_rate(skill: Skill) -> float:
    return (skill.successes + 1) / (skill.successes + skill.failures + 2)


def _words(text: str) -> set[str]:
    return {term for term in terms(text) if not (len(term) == 1 and is_unspaced(term))} - _EMPTY


def _title(skill: Skill) -> str:
    return re.sub(r"[-_]+", " ", skill.name)


def _phrases(skill: Skill) -> list[str]:
    trigger = skill.definition["trigger"]
    triggers = [as_text(item) for item in trigger] if isinstance(trigger, list) else [as_text(trigger)]
    return [_title(skill), *(phrase for each in triggers for phrase in re.split(r"[,，、;；|]| or |或", each))]


def _purpose(skill: Skill) -> str:
    parts = (_title(skill), skill.definition["description"], as_text(skill.definition["trigger"]))
    return ". ".join(filter(None, parts))[:MAX_QUERY]


def _cosines(skills: Sequence[Skill], query: str) -> dict[UUID, float]:
    """A skill is embedded when first needed, and again when it or the embedder has changed."""
    embedder = get_embedder()
    if embedder is None:
        return {}
    try:
        asked = embedder.embed([screen(query, reject=False).value], query=True)[0]
        marks = {skill: f"{embedder.model_id} {skill.version}" for skill in skills}
        due = [skill for skill in skills if skill.vector_model != marks[skill]][:EMBEDDED_PER_CALL]
        vectors = list(embedder.embed([_purpose(skill) for skill in due])) if due else []
    except EmbedderUnavailable:
        return {}
    for skill, vector in zip(due, vectors, strict=True):
        skill.vector, skill.vector_model = vector.tobytes(), marks[skill]
        Skill.objects.filter(id=skill.id, version=skill.version).update(vector=skill.vector, vector_model=marks[skill])
    ready = {skill.id: skill.vector for skill in skills if skill.vector_model == marks[skill] and skill.vector}
    rows = {skill_id: np.frombuffer(vector, np.float32) for skill_id, vector in ready.items()}
    return {skill_id: float(row @ asked) for skill_id, row in rows.items() if row.shape == asked.shape}
