"""Grammar cues and word lists, one module a language."""

from memories.conversations.extraction.cues.base import Cues
from memories.conversations.extraction.cues.chinese import CHINESE
from memories.conversations.extraction.cues.english import ENGLISH
from memories.text.patterns import HAN

__all__ = ["Cues", "cues_for", "is_chinese"]


def is_chinese(text: str) -> bool:
    """Whether the grammar is Chinese. An English sentence may hold a Chinese name, and a Chinese one English terms."""
    han = len(HAN.findall(text))
    return han > 0 and han >= text.count(" ") * 0.8


def cues_for(text: str) -> Cues:
    return CHINESE if is_chinese(text) else ENGLISH
