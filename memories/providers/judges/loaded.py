"""The judges, loaded from a built folder. They need no Django, and may be used from several threads at once."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from memories.providers.judges.asking import MEANT_SCORE, Hearing
from memories.providers.judges.files import PAIRS, REQUESTS, SENTENCES, loading
from memories.providers.judges.labels import RELATIONS, Relation
from memories.providers.judges.network import Network, pooled, softmax
from memories.providers.judges.rows import Passage, pair_row, passage_rows
from memories.providers.judges.verdicts import Reading, chance_of
from memories.providers.judges.vocabulary import Vocabulary


class Judges:
    def __init__(self, folder: Path) -> None:
        self._vocabulary = Vocabulary(folder)
        self._sentences = Network(folder / f"{SENTENCES}.onnx", self._vocabulary)
        self._pairs = Network(folder / f"{PAIRS}.onnx", self._vocabulary)
        self._folder = folder

    @cached_property
    def _requests(self) -> Network:
        """Most processes never need it."""
        with loading(self._folder):
            return Network(self._folder / f"{REQUESTS}.onnx", self._vocabulary)

    def read(self, passages: Sequence[Passage]) -> list[Reading]:
        rows = [passage_rows(self._vocabulary, passage) for passage in passages]
        outputs = iter(self._sentences.run([row.ids for own in rows for row in own]))
        scored = [[(row, next(outputs)) for row in own] for own in rows]
        return [Reading([(span, out[part]) for row, out in own for span, part in row.clauses]) for own in scored]

    def compare(self, pairs: Sequence[tuple[str, str]]) -> list[dict[Relation, float]]:
        outputs = self._pairs.run([pair_row(self._vocabulary, old, new) for old, new in pairs])
        return [dict(zip(RELATIONS, softmax(pooled(scores)).tolist(), strict=True)) for scores in outputs]

    def hear(self, text: str) -> Hearing:
        rows = passage_rows(self._vocabulary, Passage(text))
        scored = zip(rows, self._requests.run([row.ids for row in rows]), strict=True)
        return Hearing([(span, out[part]) for row, out in scored for span, part in row.clauses])

    def match(self, topic: str, statements: Sequence[str]) -> list[float]:
        outputs = self._requests.run([pair_row(self._vocabulary, topic, statement) for statement in statements])
        return [chance_of(pooled(scores)[MEANT_SCORE]) for scores in outputs]
