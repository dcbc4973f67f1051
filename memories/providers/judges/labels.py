"""What the judges can say. The trained heads give their scores in these orders."""

from enum import StrEnum

from memories.text.topics import TOPICS


class Label(StrEnum):
    """What a sentence is."""

    IDENTITY = "identity"
    HEALTH = "health"
    PREFERENCE = "preference"
    INSTRUCTION = "instruction"
    FACT = "fact"
    EVENT = "event"
    PROJECT = "project"
    TASK = "task"
    ERROR = "error"

    QUESTION = "question"
    REQUEST = "request"
    HYPOTHETICAL = "hypothetical"
    ROLEPLAY = "roleplay"
    PASTED = "pasted"
    MOOD = "mood"
    SMALL_TALK = "small_talk"
    IMPERSONAL = "impersonal"
    FORGET = "forget"
    OFF_RECORD = "off_record"


class Relation(StrEnum):
    """What a new statement does to an old one."""

    SAME = "same"
    ADDS = "adds"
    REPLACES = "replaces"
    UNRELATED = "unrelated"


LABELS, RELATIONS = tuple(Label), tuple(Relation)
LASTING = LABELS[: LABELS.index(Label.QUESTION)]

# The sentence judge's scores: the labels, the topics, whether it tells of a change, and whether it stands alone.
LABEL_SCORES = slice(0, len(LABELS))
TOPIC_SCORES = slice(len(LABELS), len(LABELS) + len(TOPICS))
CHANGE_SCORE, ALONE_SCORE = TOPIC_SCORES.stop, TOPIC_SCORES.stop + 1
