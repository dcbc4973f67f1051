"""`bench fit` ranks pools that it holds in memory, through recall's own code."""

from datetime import UTC, datetime

from benchmarks.harness.offline import Held
from benchmarks.sets import Turn
from memories.providers.embedder import get_embedder
from memories.recall.weights import FITTED


def test_a_held_pool_is_ranked(api):
    said = ["The match was dull.", "I keep two tabbies.", "It rained all week."]
    turns = [Turn(str(at), "s", "user", text, datetime(2025, 1, 1, tzinfo=UTC), "Ana") for at, text in enumerate(said)]
    assert Held(get_embedder(wait=True), turns).rank("What pets does Ana have?", FITTED).total.argmax() == 1
