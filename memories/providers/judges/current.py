"""This process's judges, built and loaded on first use."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

import numpy as np
from django.conf import settings

from memories.providers.child import run_module
from memories.providers.judges.asking import ECHO_SCORE, MEANT_SCORE, Hearing
from memories.providers.judges.files import JudgesUnavailable, built_dir, loading
from memories.providers.judges.labels import Relation
from memories.providers.judges.loaded import Judges
from memories.providers.judges.network import softmax
from memories.providers.judges.rows import BREADTHS, Breadth, Parts, Scope, Utterance, scoped
from memories.providers.judges.verdicts import Reading, Verdict

logger = logging.getLogger(__name__)

_loading = threading.Lock()
_loaded: dict[Path, Judges] = {}
_readings: ContextVar[dict[Utterance, Reading] | None] = ContextVar("readings", default=None)


def fetch_judges() -> Path:
    """Download and build the judges if need be, without loading them. Raises JudgesUnavailable."""
    folder = built_dir(settings.MEMORYHUB_CACHE)
    if not folder.exists():
        cache, base = str(settings.MEMORYHUB_CACHE), settings.MEMORYHUB_JUDGE_BASE
        cause = run_module("memories.providers.judges.prepare", cache, base)
        if not folder.exists():
            raise JudgesUnavailable(cause)
    return folder


def are_built() -> bool:
    """Whether they can be loaded with no download."""
    return built_dir(settings.MEMORYHUB_CACHE).exists()


def get_judges() -> Judges:
    """Waits for the download on first use. Raises JudgesUnavailable."""
    with _loading:
        folder = fetch_judges()
        if folder not in _loaded:
            with loading(folder):
                _loaded[folder] = Judges(folder)
        return _loaded[folder]


def start_loading_judges() -> None:
    """Load them in the background, so that the first job need not."""

    def load() -> None:
        try:
            get_judges().load()
        except JudgesUnavailable as error:
            logger.warning("The judges are unavailable (%s); nothing is learned from messages.", error.cause)

    threading.Thread(target=load, name="judges", daemon=True).start()


@contextmanager
def reading_once() -> Iterator[None]:
    """Within the block, an utterance that several steps ask about is read only once."""
    token = _readings.set({})
    try:
        yield
    finally:
        _readings.reset(token)


def read_utterances(utterances: Sequence[Utterance]) -> list[Reading]:
    """Read whole messages. `Reading.of` then judges any sentence or clause of one, beside its neighbours."""
    known = {} if (shared := _readings.get()) is None else shared
    if unread := [utterance for utterance in dict.fromkeys(utterances) if utterance not in known]:
        known.update(zip(unread, get_judges().read(unread), strict=True))
    return [known[utterance] for utterance in utterances]


def judge_sentences(sentences: Sequence[tuple[str, str]]) -> list[Verdict]:
    """A verdict for each sentence, which is given with the line before it, or with an empty one."""
    return [reading.of() for reading in read_utterances([Utterance(*sentence) for sentence in sentences])]


def judge_pairs(pairs: Sequence[tuple[str, str]]) -> list[dict[Relation, float]]:
    """For each old statement and new one, the chance of each relation."""
    return get_judges().compare(pairs) if pairs else []


def hear_requests(text: str, answer: str = "") -> Hearing:
    """Which clauses of the text ask to forget, or for the record to be off. `answer` is the assistant's, if known."""
    return get_judges().hear(text, answer)


def judge_scope(request: str, answer: str, clauses: Sequence[str]) -> tuple[Scope, list[float]]:
    """What the request is about; and for each clause of its own message, the log odds that it tells of that."""
    odds, first = get_judges().cued(request, answer, [scoped(clauses)], MEANT_SCORE), len(Scope._fields)
    return Scope(*softmax(np.array(odds[:first])).tolist()), odds[first:]


def judge_breadth(text: str, answer: str = "") -> Breadth:
    return Breadth(*softmax(np.array(get_judges().cued(text, answer, [BREADTHS], MEANT_SCORE))).tolist())


def judge_meant(request: str, answer: str, messages: Sequence[Parts]) -> list[float] | None:
    """For each clause of the user's messages, the log odds that the request to forget means it."""
    return _if_at_hand(request, answer, messages, MEANT_SCORE)


def judge_echoes(fact: str, messages: Sequence[Parts]) -> list[float] | None:
    """For each sentence of the assistant's messages, the log odds that it gives the fact away."""
    return _if_at_hand(fact, "", messages, ECHO_SCORE)


def _if_at_hand(cue: str, answer: str, messages: Sequence[Parts], score: int) -> list[float] | None:
    """None without the judges. Forgetting does not wait for their download."""
    with suppress(JudgesUnavailable):
        return get_judges().cued(cue, answer, messages, score) if are_built() else None
    return None
