"""From a ranking to the items returned: loads the best, drops what must not be shown, and folds repeats."""

from dataclasses import replace
from datetime import datetime
from uuid import UUID

import numpy as np

from memories.models import Origin
from memories.providers.reranker import Reranker
from memories.recall import rerank
from memories.recall.fetch import fetch_items
from memories.recall.hops import best_rows
from memories.recall.query import Item, LeftOut, Reason, RecallQuery
from memories.recall.question import abridge
from memories.recall.ranking import Ranking
from memories.recall.reach import Reach
from memories.recall.scores import calibrate, find_evidence
from memories.text.sameness import same_wording
from memories.text.tokens import normalise, terms
from memories.visibility.rule import shown

# How many entries scores are worked out over, beyond those wanted, and how many are loaded to spare.
WINDOW, SPARE, EXPLAINED = 100, 2, 10
# A message only repeats the memories drawn from it if they hold this share of its terms.
REPEATED = 0.8
# How far back a message goes when what matched the query was withheld from it.
WITHHELD_DROP = 4.0


class Selection:
    """`choose` gives the items; `left_out` then says what became of the others that were looked at."""

    def __init__(self, query: RecallQuery, reach: Reach, ranking: Ranking, now: datetime) -> None:
        self.query, self.reach, self.ranking, self.now = query, reach, ranking, now
        self.left_out: list[LeftOut] = []
        self.withheld: list[UUID] = []
        self._rows = best_rows(ranking.total, query.top_k + len(query.exclude_message_ids) + WINDOW)
        self._totals, self._evidence = ranking.total[self._rows], find_evidence(ranking, self._rows)
        self._dropped = np.zeros(len(self._rows), bool)
        self._items: dict[int, Item] = {}

    def choose(self, count: int) -> list[Item]:
        """The best `count` items that reach `min_score`, best first."""
        wanted = count + (EXPLAINED if self.query.explain else SPARE)
        while True:
            candidates = self._load_best(wanted)
            items, folded = _fold(candidates)
            if len(items) >= count or len(candidates) < wanted:
                break
            wanted += max(count - len(items), wanted // 2)
        self.leave_out(folded, Reason.FOLDED)
        self.leave_out([item for item in items if item.score < self.query.min_score], Reason.BELOW_MIN_SCORE)
        items = [item for item in items if item.score >= self.query.min_score]
        self.leave_out(items[count:], Reason.BEYOND_TOP_K)
        return items[:count]

    def rerank(self, reranker: Reranker) -> None:
        """Call it before `choose`."""
        items = self._load_best(rerank.DEPTH)
        places = {item.id: place for place, item in self._items.items()}
        for item, gain in zip(items, rerank.opinions(reranker, self.query.query, items) if items else (), strict=True):
            self._totals[places[item.id]] += gain
            if self.query.explain:
                item.signals["reranker"] = round(float(gain), 3)

    def leave_out(self, items: list[Item], reason: Reason) -> None:
        if self.query.explain:
            self.left_out += [LeftOut(item.kind, item.id, item.content, item.score, reason) for item in items]

    def _load_best(self, wanted: int) -> list[Item]:
        """Loading can drop or demote an entry, which changes the others' scores, so it goes on until all is settled."""
        while (places := np.flatnonzero(~self._dropped)).size:
            places = places[np.argsort(-self._totals[places], kind="stable")]
            scores = calibrate(self._totals[places], self._evidence[places], self.ranking.pool.size)
            order = np.argsort(-scores, kind="stable")
            places, scores = places[order], scores[order]
            reaching = wanted if self.query.explain else min(wanted, int((scores >= self.query.min_score).sum()))
            best = places[:reaching].tolist()
            if (missing := [place for place in best if place not in self._items]) and not self._load(missing):
                continue
            for place, score in zip(best, scores.tolist(), strict=False):
                self._items[place].score = round(score, 4)
            return [self._items[place] for place in best]
        return []

    def _load(self, places: list[int]) -> bool:
        """Whether they all came as they were ranked."""
        ids, totals = self.ranking.pool.ids[self._rows[places]].tolist(), self._totals[places].tolist()
        found = fetch_items(self.reach, ids, self.query, self.now)
        for place, entry_id in zip(places, ids, strict=True):
            if entry_id not in found or not self._admit(place, found[entry_id]):
                self._dropped[place] = True
        return self._totals[places].tolist() == totals and not self._dropped[places].any()

    def _admit(self, place: int, item: Item) -> bool:
        is_withheld = self._match_was_withheld(item)
        if is_withheld and self._evidence[place] >= self.query.min_score:
            self.withheld.append(item.id)
        if item.id in self.query.exclude_message_ids or not item.content:
            self.leave_out([item], Reason.EXCLUDED if item.content else Reason.WITHHELD)
            return False
        self._items[place] = item
        if self.query.explain:
            item.signals = self.ranking.explain(self._rows[place])
        if is_withheld:
            self._totals[place] -= WITHHELD_DROP
            self._evidence[place] *= 0.25
            if self.query.explain:
                item.signals["withheld"] = -WITHHELD_DROP
        return True

    def _match_was_withheld(self, item: Item) -> bool:
        if not item.message or (text := item.message.text) == item.content:
            return False
        asked = set(terms(abridge(self.query.query)))
        had, has = asked.intersection(terms(text)), asked.intersection(terms(item.content))
        return 2 * len(has) < len(had) if had else 2 * len(item.content) < len(text)


def _fold(candidates: list[Item]) -> tuple[list[Item], list[Item]]:
    """The items that stay and those that are folded. A memory takes the place of a message or summary repeating it."""
    memories = [item for item in candidates if item.kind == "memory"]
    by_text = {normalise(memory.content): memory for memory in sorted(memories, key=_is_summary)[::-1]}
    kept: dict[UUID, Item] = {}
    folded = []
    for item in candidates:
        same = (_worded_alike(item, by_text) or item) if item.kind == "memory" else item
        if same is not item and (_is_summary(item) or _told_to_another_agent(item, same)):
            folded.append(item)
            kept.setdefault(same.id, replace(same, score=item.score))
            continue
        repeated = _repeated(item, memories, by_text) if item.kind == "message" and memories else []
        if not repeated:
            kept.setdefault(item.id, item)
            continue
        folded.append(item)
        for memory in repeated:
            staying = kept.setdefault(memory.id, replace(memory, score=item.score))
            if item.id not in staying.source_message_ids:
                kept[memory.id] = replace(staying, source_message_ids=[*staying.source_message_ids, item.id])
    return list(kept.values()), folded


def _worded_alike(item: Item, by_text: dict[str, Item]) -> Item | None:
    memory = by_text.get(normalise(item.content))
    return memory if memory and (memory is item or same_wording(item.content, memory.content)) else None


def _told_to_another_agent(item: Item, same: Item) -> bool:
    one, other = item.memory, same.memory
    if not (one and other and one.origin == other.origin == Origin.EXTRACTED and one.agent_id != other.agent_id):
        return False
    return (one.owner_id, one.namespace, one.speaker) == (other.owner_id, other.namespace, other.speaker)


def _is_summary(item: Item) -> bool:
    return item.memory is not None and item.memory.origin == Origin.SUMMARY


def _repeated(message: Item, memories: list[Item], by_text: dict[str, Item]) -> list[Item]:
    """The memories that between them say all that the message does."""
    if same := _worded_alike(message, by_text):
        return [same]
    drawn = [memory for memory in memories if message.id in memory.source_message_ids]
    if not drawn or message.message is None:
        return []
    # Extraction may reword what it keeps, as when "make that 100" corrects a budget.
    extracted = {memory.id for memory in drawn if memory.memory and memory.memory.origin == Origin.EXTRACTED}
    spans = [(start, end) for memory_id, start, end in message.uses if memory_id in extracted]
    if spans and not shown(message.message.text, spans):
        return drawn
    said = set(terms(message.content))
    held = said.intersection(terms(" ".join(memory.content for memory in drawn)))
    return drawn if said and len(held) >= REPEATED * len(said) else []
