"""Gives a kind and a topic to the memories that the sentence judge has not seen: written, imported or edited ones."""

from collections.abc import Sequence

from django.db.models import QuerySet

from memories.conversations.extraction.statements import likeliest
from memories.models import Memory
from memories.providers.judges import Utterance, Verdict, read_utterances
from memories.store.labels import Labels, label_memories

# A memory's opening says what kind it is.
READ_CHARACTERS = 300
BATCH = 50


def unlabelled() -> QuerySet[Memory]:
    return Memory.objects.filter(kind="")


def label_batch() -> int:
    """Label the newest that wait, since those are the ones that a context is about to need. Gives their number."""
    waiting = list(unlabelled().order_by("-updated_at").values_list("id", "content")[:BATCH])
    verdicts = judge_contents([content for _, content in waiting])
    labels = [
        Labels(memory_id, content, likeliest(verdict, kept=verdict.lasting >= 0.3), verdict.topic, verdict.change)
        for (memory_id, content), verdict in zip(waiting, verdicts, strict=True)
    ]
    return label_memories(labels)


def judge_contents(contents: Sequence[str]) -> list[Verdict]:
    return [reading.of() for reading in read_utterances([Utterance(text[:READ_CHARACTERS]) for text in contents])]
