"""Small learned judges: of what a sentence is, what a new statement does to an old one, and what asks to forget."""

from memories.providers.judges.current import (
    are_built,
    fetch_judges,
    get_judges,
    hear_requests,
    judge_breadth,
    judge_echoes,
    judge_meant,
    judge_pairs,
    judge_scope,
    judge_sentences,
    read_utterances,
    reading_once,
    start_loading_judges,
)
from memories.providers.judges.files import JudgesUnavailable
from memories.providers.judges.labels import LASTING, Label, Relation
from memories.providers.judges.rows import Breadth, Parts, Scope, Utterance
from memories.providers.judges.sameness import are_same, is_same
from memories.providers.judges.verdicts import Reading, Verdict
