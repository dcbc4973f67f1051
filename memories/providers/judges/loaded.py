"""The judges, loaded from a built folder. They need no Django, and may be used from several threads at once."""

import threading
from collections.abc import Sequence
from pathlib import Path

from memories.providers.judges.asking import Hearing
from memories.providers.judges.files import JUDGES, PAIRS, REQUESTS, SCREEN, SENTENCES, loading
from memories.providers.judges.labels import RELATIONS, Relation
from memories.providers.judges.network import Floats, Network, pooled, softmax
from memories.providers.judges.rows import Parts, Row, Utterance, answered_rows, cued_rows, pair_row, utterance_rows
from memories.providers.judges.verdicts import Reading
from memories.providers.judges.vocabulary import Vocabulary
from memories.text.sentences import Span

# If the screen gives a pair this chance of being one fact, changed or not, the whole judge decides.
SUSPECT = 0.25


class Judges:
    def __init__(self, folder: Path) -> None:
        self._folder, self._vocabulary = folder, Vocabulary(folder)
        self._networks: dict[str, Network] = {}
        self._loading = threading.Lock()

    def load(self) -> None:
        for judge in JUDGES:
            self._network(judge)

    def read(self, utterances: Sequence[Utterance]) -> list[Reading]:
        rows = [utterance_rows(self._vocabulary, utterance) for utterance in utterances]
        outputs = iter(self._network(SENTENCES).run([row.ids for own in rows for row in own]))
        scored = [[(row, next(outputs)) for row in own] for own in rows]
        return [Reading([(span, out[part]) for row, out in own for span, part in row.clauses]) for own in scored]

    def compare(self, pairs: Sequence[tuple[str, str]]) -> list[dict[Relation, float]]:
        """The screen is three times as quick, but takes more look-alikes for changes and repeats."""
        rows = [pair_row(self._vocabulary, old, new) for old, new in pairs]
        found = self._related(SCREEN, rows)
        again = [at for at, own in enumerate(found) if own[Relation.REPLACES] + own[Relation.SAME] >= SUSPECT]
        judged = dict(zip(again, self._related(PAIRS, [rows[at] for at in again]), strict=True))
        return [judged.get(at, screened) for at, screened in enumerate(found)]

    def hear(self, text: str, answer: str) -> Hearing:
        return Hearing(self._heard(answered_rows(self._vocabulary, text, answer)))

    def cued(self, cue: str, answer: str, messages: Sequence[Parts], score: int) -> list[float]:
        """One of the scores of each part of the messages, as log odds."""
        rows = cued_rows(self._vocabulary, cue, answer, messages)
        return [float(pooled(scores)[score]) for _, scores in self._heard(rows)]

    def _related(self, judge: str, rows: Sequence[list[int]]) -> list[dict[Relation, float]]:
        outputs = self._network(judge).run(rows)
        return [dict(zip(RELATIONS, softmax(pooled(scores)).tolist(), strict=True)) for scores in outputs]

    def _heard(self, rows: Sequence[Row]) -> list[tuple[Span, Floats]]:
        scored = zip(rows, self._network(REQUESTS).run([row.ids for row in rows]), strict=True)
        return [(span, out[part]) for row, out in scored for span, part in row.clauses]

    def _network(self, judge: str) -> Network:
        """Each is loaded when it is first asked, since most processes need only some."""
        with self._loading, loading(self._folder):
            if judge not in self._networks:
                self._networks[judge] = Network(self._folder / f"{judge}.onnx", self._vocabulary)
            return self._networks[judge]
